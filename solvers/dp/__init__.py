"""The exact dynamic program.

A row passes through `menu` (sort its moves), `window` (take those that matter), `scaling` (make
them exact integers) and `search` (find the best moves), and through `ties` if that stopped early.
`tabulation` stands in for the last two where it is quicker. `rows` is that loop, and `driver` gives
it memory. `methods` sets the limits, and sends a long or hard row through `reduction` first.
"""
