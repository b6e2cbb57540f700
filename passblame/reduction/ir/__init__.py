"""A module in MLIR's generic form, as a tree that can be edited.

It is text and nothing more, so it serves every release and dialect, and loads no bindings. The
release's own `iree-opt` says whether an edit left the module valid.
"""
