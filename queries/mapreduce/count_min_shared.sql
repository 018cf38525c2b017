-- The leaders' counters to which another key of this split adds something.
SELECT DISTINCT theirs.position, slot
FROM ($own_slots) AS mine JOIN ($leaders_slots) AS theirs USING (slot)
WHERE mine.value IS NOT NULL AND (mine.value > 0 OR theirs.value IS NULL) AND NOT ($same_key)
