-- How many keys the whole table has at least, from those seen once and twice (Chao's estimator).
SELECT count(*) + count(*) FILTER (rows = 1) ** 2 / (2 * count(*) FILTER (rows = 2) + 2) FROM sample
