"""Compiles the Cython modules and bundles the pages. All else is in pyproject.toml."""

import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

# Fused multiply-add rounds differently from the reference, and hashes must match.
COMPILE_ARGS = ["-g0", "-ffp-contract=off"]
if not any(flag.startswith("-O") for flag in os.environ.get("CFLAGS", "").split()):
    COMPILE_ARGS.append("-O2")

PAGES = Path("relica/server/static")


def extensions():
    # Largest first, so that no core is left alone with a long one at the end.
    sources = sorted(Path("relica").rglob("*.pyx"), key=lambda file: (-file.stat().st_size, file))
    return [
        Extension(
            ".".join(file.with_suffix("").parts), [str(file)], extra_compile_args=COMPILE_ARGS
        )
        for file in sources
    ]


@cache
def bundle_pages():
    """Without npm the server runs without its pages, each of which says what is missing."""
    if Path("PKG-INFO").exists() and PAGES.exists():  # An sdist brings them ready made.
        return
    if not shutil.which("npm"):
        print("warning: the pages are not built, because npm is not installed", file=sys.stderr)
        return
    for arguments in (["ci", "--omit=dev"], ["run", "build"]):
        if subprocess.run(["npm", *arguments], cwd="web").returncode:
            sys.exit(
                f"error: the pages cannot be built: `npm {' '.join(arguments)}` failed in web/"
            )


def cython_includes():
    """Cython's own declarations, at a fixed path, since the C and its cache keys name them."""
    return shutil.copytree(files("Cython") / "Includes", "build/includes", dirs_exist_ok=True)


class BuildExtensions(build_ext):
    """Translates and compiles on every core."""

    def run(self):
        from Cython.Build import cythonize

        self.parallel = cores = os.cpu_count()
        translated = cythonize(
            extensions(),
            build_dir="build",
            include_path=[".", cython_includes()],
            language_level=3,
            nthreads=cores,
            cache=os.environ.get("CYTHON_CACHE_DIR"),
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().run()


class BuildPackage(build_py):
    """Puts freshly built pages in a wheel."""

    def run(self):
        if not self.editable_mode:  # In a checkout, make keeps the pages up to date.
            bundle_pages()
            shutil.rmtree(self.build_lib / PAGES, ignore_errors=True)
        super().run()


class BuildSource(sdist):
    """Puts them in an sdist too, so that installing one needs no npm."""

    def run(self):
        bundle_pages()
        super().run()


if __name__ == "__main__":
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildExtensions, "build_py": BuildPackage, "sdist": BuildSource},
    )
