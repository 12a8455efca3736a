"""Compiles the Cython modules. Everything else about the package is in pyproject.toml."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-add rounds differently from the reference, and hashes must match.
COMPILE_ARGS = ["-O2", "-g0", "-ffp-contract=off"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts), [str(source)], extra_compile_args=COMPILE_ARGS
    )
    for source in sorted(Path("relica").rglob("*.pyx"))
]

setup(ext_modules=cythonize(extensions, build_dir="build", language_level=3))
