"""The questions that many cells ask."""

from cells import top_ten

ORDERS, WORDS = top_ten("productid", "count(*)"), top_ten("word", 'sum("count")')
QUANTITY = top_ten("StockCode", "sum(Quantity)")
REVENUE = top_ten("StockCode", "sum(Quantity * UnitPrice)")
SHOP, BY_QUANTITY = "top DATA --by StockCode", "top DATA --by StockCode --sum Quantity"
