"""Kernels for CUDA, HIP and Vulkan: their threads, and the ops that only they have."""
