-- The share of orders and revenue that the top 1, 5, 10, ... products make.
-- Products are ranked by their number of orders.
WITH products AS (
    SELECT count(*) AS orders, sum(payment) AS revenue,
        row_number() OVER (ORDER BY count(*) DESC, productid) AS position
    FROM orders
    GROUP BY productid
)
SELECT top_products,
    round(100 * sum(orders) FILTER (position <= top_products) / sum(orders), 2) AS percent_of_orders,
    round(100 * sum(revenue) FILTER (position <= top_products) / nullif(sum(revenue), 0), 2)
        AS percent_of_revenue
FROM products, unnest([1, 5, 10, 20, 50, 100, 1000, 10000]) AS sizes(top_products)
GROUP BY top_products
HAVING top_products <= count(*)
ORDER BY top_products
