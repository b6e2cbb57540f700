"""Runs the host program of any snapshot, and records what it does to memory.

Integers, shapes and control flow are concrete. Tensor data is tracked by identity, and worked out
only where the host reads a small tensor back.
"""
