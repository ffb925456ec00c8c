"""The exact dynamic program.

A row passes through `menu` (sort its moves), `window` (take those that matter), `scaling` (make
them exact integers), `search` (find the best cost and gain) and `ties` (find the canonical moves).
`tabulation` stands in for the last two where it is quicker. `rows` is that loop, and `driver`
gives it memory. A row that proves hard is split by `counting`.
"""
