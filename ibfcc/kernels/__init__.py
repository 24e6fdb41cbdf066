"""Kernels: the OpenMP passes over CSR arrays, and the threads and memory that they use."""
