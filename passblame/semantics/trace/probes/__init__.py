"""Adds probes to the `vm` snapshot, and holds what the real runtime saw against the trace."""
