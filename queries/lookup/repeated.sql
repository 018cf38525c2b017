-- The keys that a lookup has more than once.
SELECT key FROM ($keyed) WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1
