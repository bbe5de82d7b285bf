"""Compile the Cython kernels. All other metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("cython_src")

# No -march=native or -ffast-math: lanes.h chooses vector instructions at run time.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-fno-trapping-math", "-fno-math-errno"]
# Python builds extensions with -fwrapv, which keeps the viewpoints' loops from being vectorised.
OWN_FLAGS = {} if sys.platform == "win32" else {"encoding": ["-fno-wrapv"]}

extensions = [
    Extension(
        f"music21_pulse._kernels.{source.stem}",
        [str(source)],
        include_dirs=[str(SOURCES)],
        depends=[str(header) for header in SOURCES.rglob("*.h")],
        extra_compile_args=FLAGS + OWN_FLAGS.get(source.stem, []),
    )
    for source in sorted(SOURCES.glob("*/*.pyx"))
]

setup(
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        include_path=[str(SOURCES)],
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
        },
    ),
)
