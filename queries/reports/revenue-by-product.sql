-- Each product's orders, revenue and share of all revenue.
SELECT productid, count(*) AS orders, sum(payment) AS revenue,
    round(100 * sum(payment) / nullif(sum(sum(payment)) OVER (), 0), 2) AS percent_of_revenue
FROM orders
GROUP BY productid
ORDER BY revenue DESC NULLS LAST, productid
