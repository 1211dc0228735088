"""Which folders of a repository hold the build files of its library."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from . import layout
from .site import Site, walk

MAX_DEPTH = 3
# Such a folder has only build files, for sources that lie elsewhere.
BUILD_FOLDER = re.compile(
    r"_?builds?|build[-_]?(systems?|files|scripts)|projects?|cmake\w*|meson|g?make|autotools"
    r"|autoconf|unix|linux|posix",
    re.IGNORECASE,
)


def candidates(site: Site) -> list[Path]:
    """The library's own folder, then subfolders that can stand for it, the nearest first.

    One with build files but little of the code is a binding, a port or an add-on.
    """
    code: Counter[Path] = Counter()
    for path in layout.own_sources(site) or layout.own_headers(site):
        code.update(dict.fromkeys(path.parents, path.stat().st_size))

    def stands_for_library(folder: Path) -> bool:
        if folder == site.root or 2 * code[folder] > code[site.root]:
            return True
        return bool(BUILD_FOLDER.fullmatch(folder.name)) and stands_for_library(folder.parent)

    folders = {site.root} | {path.parent for path in walk(site.root)}
    deepest = len(site.root.parts) + MAX_DEPTH
    near = (folder for folder in folders if len(folder.parts) <= deepest)
    return sorted(filter(stands_for_library, near), key=lambda folder: (len(folder.parts), folder))
