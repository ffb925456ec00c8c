"""The exact dynamic program.

A row passes through `menu` (sort its moves), `window` (take those that matter), `scaling` (make
them exact integers), `search` (find the best cost and gain) and `ties` (find the canonical moves).
`rows` is that loop, and `driver` gives it memory.
"""
