"""System packages that Sherpa unpacked beside the build, since it installs nothing.

Without Sherpa there is no such folder, every list here is empty, and the build uses what is
installed.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sysroot:
    path: Path

    @property
    def include_folders(self) -> list[Path]:
        return self._folders("usr/include", "usr/include/*-linux-*")

    @property
    def library_folders(self) -> list[Path]:
        return self._folders("usr/lib/*-linux-*", "lib/*-linux-*", "usr/lib")

    @property
    def compile_flags(self) -> list[str]:
        """For a compiler that does not get `environment`."""
        return [f"-idirafter{folder}" for folder in self.include_folders]

    @property
    def link_flags(self) -> list[str]:
        """A program finds its shared libraries beside itself, or else here."""
        folders = [str(folder) for folder in self.library_folders]
        # Unlike the newer RUNPATH, an RPATH also serves the libraries that those libraries need.
        search = f"-Wl,--disable-new-dtags,-rpath,{':'.join(['$ORIGIN', *folders])}"
        return [search] if folders else []

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        searched = {
            "PATH": self._folders("usr/bin"),
            "CPATH": self.include_folders,
            "LIBRARY_PATH": self.library_folders,
            "LD_LIBRARY_PATH": self.library_folders,
            "PKG_CONFIG_PATH": self._folders("usr/lib/*/pkgconfig", "usr/*/pkgconfig"),
            "CMAKE_PREFIX_PATH": self._folders("usr"),
            "ACLOCAL_PATH": self._folders("usr/share/aclocal"),
            "PYTHONPATH": self._folders("usr/lib/python3/dist-packages"),
        }
        variables = dict(inherited)
        for name, folders in searched.items():
            if folders:
                parts = [variables.get(name, ""), *map(str, folders)]
                variables[name] = os.pathsep.join(filter(None, parts))
        return variables

    def find_library(self, name: str) -> Path | None:
        paths = (folder / name for folder in self.library_folders)
        return next((path for path in paths if path.is_file()), None)

    def _folders(self, *patterns: str) -> list[Path]:
        found = (path for pattern in patterns for path in sorted(self.path.glob(pattern)))
        return [path for path in found if path.is_dir()]
