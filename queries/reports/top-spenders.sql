-- The 20 users who paid the most, with their orders and products.
SELECT userid, sum(payment) AS spent, count(*) AS orders, count(DISTINCT productid) AS products
FROM orders
GROUP BY userid
ORDER BY spent DESC NULLS LAST, userid
LIMIT 20
