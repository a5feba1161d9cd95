"""The readers of input files. `io/sources.py` chooses among them.

- `inputs` lists the files of a source, `files` unpacks them, and `formats` tells their formats.
- `tables` opens any table. Its schema is settled from a `samples.Sample` of its first rows, by
  `roles` (with the modules named `*_columns`) and `time_formats`.
- `layout` finds a text table's separator (`dialect`) and `header`. In tasks, `records` finds its
  rows and `text` their cells.
- `loading` runs those tasks, in which `cells` checks the values of any table, with `ids` and
  `numbers`.
- `edges` makes one graph of the inputs that `graph_files` opens: tables, `multiplex` files,
  `tweets`, and the `whole` files and `objects` that become a `property_graph`.
- `dblp` parses the DBLP dump, and `papers` links co-authors.
"""
