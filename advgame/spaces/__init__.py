"""A threat on one form of input: its priced moves, and how to make and describe them."""
