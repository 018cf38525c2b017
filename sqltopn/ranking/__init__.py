"""Answer a question: it becomes a request, the request a plan, and the plan SQL.

A measure is a formula over calls, such as sum(profit)/sum(sales). Both have a type for each stage:

    Question, as typed (model/formulas.py)    WrittenFormula     Call
    Request, with its columns (terms.py)      ResolvedFormula    ResolvedCall
    Plan, with its types and SQL              PlannedFormula     PlannedCall

A Term is whatever one row gives: a key, the argument of a call, or a condition.
"""
