"""The child that reads IR, and the parent's way of asking it questions.

`questions` and `client` are for the parent. The other modules import the release's bindings.
"""
