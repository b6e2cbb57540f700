"""Checks of tiled kernels and their workgroup counts."""
