"""Watches the real runtime run the `vm` snapshot, and compares what it sees with the evaluator.

`sites`, `splicing`, `lockstep` and `loads` import the release's bindings, and run in the reader.
The other modules are for the parent.
"""
