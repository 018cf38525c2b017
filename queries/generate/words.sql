-- Seeded words of four or five syllables, with heavy-tailed (Pareto) counts. rows: rows.sql.
SELECT concat(
    syllables[key % 60 + 1], syllables[key // 60 % 60 + 1], syllables[key // 3600 % 60 + 1],
    syllables[key // 216000 % 60 + 1],
    CASE WHEN key >= 12960000 THEN translate(CAST(key // 12960000 AS VARCHAR), '0123456789', 'lmnrstdkpx') END,
    chr(9), CAST(floor(((hash(draw + 1) % 1000000007 + 1) / 1000000007) ** (-1 / 1.1)) AS BIGINT))
FROM (SELECT *, $syllables AS syllables FROM ($rows))
