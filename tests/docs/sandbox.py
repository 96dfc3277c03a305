"""A scratch folder that looks like a built checkout, in which a page's commands can run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import inputs
from pages import ROOT


class Stale(Exception):
    """A page disagrees with the program."""


class Sandbox:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.folder = scratch / "checkout"
        programs = scratch / "bin"
        programs.mkdir(parents=True)
        for name in ("python", "python3"):
            (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
            (programs / name).chmod(0o755)
        settings = ("GEMMTUNE_", "XDG_", "MAKE", "LD_PRELOAD")
        self.first_environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(settings)},
            "PATH": f"{programs}:{build}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(build), os.getenv("LD_LIBRARY_PATH")])),
            "GEMMTUNE_CACHE": str(build / "test-cache"),
            "GEMMTUNE_CXX": str(ROOT / "tests/support/quick_compiler.sh"),
            "GEMMTUNE_TEST_EXHAUSTIVE": os.getenv("GEMMTUNE_TEST_EXHAUSTIVE", ""),
            "XDG_DATA_HOME": str(scratch / "data"),
            # The device's locks are here, so this test waits for no other.
            "TMPDIR": str(scratch),
            "MAKEFLAGS": "INSTALL=no",
            "PWD": str(self.folder),
        }
        self.open_shell()
        subprocess.run([build / "gemmtune", "init", self.folder], check=True)
        self.furnish(build)

    def open_shell(self) -> None:
        self.environment = self.first_environment

    def furnish(self, build: Path) -> None:
        # What a page compiles into build/ must stay out of the real one.
        (self.folder / "build").mkdir()
        for built in [build / "gemmtune", *build.glob("libgemmtune*")]:
            (self.folder / "build" / built.name).symlink_to(built)
        for name in ("examples", "include"):
            (self.folder / name).symlink_to(ROOT / name)
        for name, text in inputs.FILES.items():
            (self.folder / name).write_text(text)
            if text.startswith("#!"):
                (self.folder / name).chmod(0o755)
        for problem in self.folder.glob("problems/**/*.yml"):
            if problem.stem not in ("smoke", "random"):
                problem.write_text(" " * 10 + "- Exact: [64, 48, 1, 32]\n")

    def run(self, command: str) -> str:
        """Returns both output streams. As in one shell, `cd` and `export` last."""
        state = self.scratch / "environment"
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", f'{command}\nenv -0 > "$0"', state],
            cwd=self.environment["PWD"],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            raise Stale(f"`{command}` exits with {result.returncode}:\n{result.stdout}")
        self.environment = dict(pair.split("=", 1) for pair in state.read_text().split("\0")[:-1])
        return result.stdout

    def provide_inputs(self, command: str) -> None:
        for word in re.split(r"[\s=]+", re.sub(r" -o \S+| #.*", "", command)):
            if word in inputs.RECIPES and not (self.folder / word).exists():
                self.run(inputs.RECIPES[word])
