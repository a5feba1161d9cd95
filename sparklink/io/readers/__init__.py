"""The readers of input files. `io/sources.py` chooses among them.

- `inputs` lists the files of a source, `files` unpacks them, and `formats` tells their formats.
- `tables` opens any table. Its schema is settled from a `samples.Sample` of its first rows, by
  `roles` (with `link_columns`, `node_columns`, `unnamed_columns`) and `time_formats`.
- `layout` finds a text table's separator (`dialect`) and `header`. In tasks, `records` finds its
  rows and `text` their cells.
- `loading` runs those tasks, in which `cells` checks the values of any table.
- `edges` makes one graph of edge tables, `multiplex` files, `tweets` and `whole` graph files.
- `dblp` parses the DBLP dump, and `papers` links co-authors.
"""
