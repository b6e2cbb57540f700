"""Checks of tiled kernels and their workgroup counts.

`dumps` and `questions` are for the parent. The other modules run in the reader.
"""
