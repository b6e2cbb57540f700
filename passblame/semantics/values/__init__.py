"""Executes any snapshot on real data, with NumPy.

Whatever is independent runs side by side, as *lanes*: the points of a structured op, workgroups
and threads. Each element carries a *mark* that says whether it is defined, and if not, why.
"""
