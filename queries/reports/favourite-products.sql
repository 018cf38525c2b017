-- The product that each user ordered most often.
-- Of products with as many orders, the smallest id wins, as in every ranking.
SELECT userid, productid, count(*) AS orders, sum(count(*)) OVER (PARTITION BY userid) AS of_orders
FROM orders
GROUP BY userid, productid
QUALIFY row_number() OVER (PARTITION BY userid ORDER BY count(*) DESC, productid) = 1
ORDER BY userid
