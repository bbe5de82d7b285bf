"""Compiled kernels, built from cython_src/. Their Python callers check every input."""

from importlib.util import find_spec

if find_spec(f"{__name__}.engine") is None:
    raise ImportError(
        f"{__path__[0]} has no compiled kernels. Python is probably running in the clone, which "
        "hides the installed package: run it in another folder, or use `pip install -e .`"
    )
