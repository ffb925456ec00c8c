"""Shrink a long row of whole numbers, one move per feature, to a core for the dynamic program.

`prices` solves the LP without sorting, and `core` fixes the moves that those prices decide. Where
they decide few, `diving` guesses that the optimum is one of the `targets` that the `lattice`
allows, and `counting` prices the number of moves too. `rounds` chooses among them. Each proves its
answer or gives none.
"""
