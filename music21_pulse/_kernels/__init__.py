"""Compiled kernels, built from cython_src/. Their Python callers check every input."""
