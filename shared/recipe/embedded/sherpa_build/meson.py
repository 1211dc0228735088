"""The Meson rung. It asks Meson which targets are libraries, and builds only those."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from . import direct, layout, obstacles, switches
from .recipe import NotConfigured
from .site import JOBS, Site
from .units import Harvest, Recorder

SETTINGS = [
    "--buildtype=plain",
    # Only the link of a shared library shows what else it needs.
    "--default-library=shared",
    "-Db_pch=false",
    "-Dwerror=false",
]


def build(site: Site) -> Harvest:
    recorder = Recorder(site)
    # Meson reads this name only from version 1.1 on.
    if (site.project / "meson.options").is_file():
        (site.project / "meson.options").replace(site.project / "meson_options.txt")
    folder = os.path.relpath(site.generated, site.project)
    options = switches.arguments(site, [*SETTINGS, *switches.unwanted(switches.of_meson(site))])
    setup = ["meson", "setup", folder, "--wrap-mode=nodownload", *options]
    environment = recorder.environment(configuring=True)
    done = obstacles.run_past(site, setup, environment, obstacles.of_meson)
    if not done.ok:
        cause = done.from_line_with("ERROR")
        raise NotConfigured(f"meson could not configure the project\n{cause}", done.command)

    installed = layout.headers_among(map(Path, _introspect(site, "installed")))
    outputs = _library_files(site, _introspect(site, "targets"))
    if not outputs:
        return direct.from_installed_headers(site, installed)
    command = ["ninja", "-C", folder, f"-j{JOBS}", "-k0", *outputs]
    done = site.run_script(command, recorder.environment())
    harvest = recorder.harvest_planned("meson", done, set().union(*outputs.values()))
    for dependency in _introspect(site, "dependencies"):
        harvest.libraries += dependency.get("link_args", [])
    harvest.installed_headers = installed
    return harvest


def _introspect(site: Site, subject: str) -> Any:
    return json.loads((site.generated / "meson-info" / f"intro-{subject}.json").read_bytes())


def _library_files(site: Site, targets: list[Any]) -> dict[str, frozenset[Path]]:
    """With their sources: what is installed, or else every library. Ninja adds what those link."""

    def sources(target: Any) -> frozenset[Path]:
        groups = target["target_sources"]
        keys = ("sources", "generated_sources")
        names = (name for row in groups for key in keys for name in row.get(key, []))
        return frozenset(Path(os.path.normpath(name)) for name in names)

    libraries = [
        target
        for target in targets
        if target["type"] in ("static library", "shared library")
        and (not sources(target) or layout.has_library_code(site, sources(target)))
    ]
    wanted = [target for target in libraries if target["installed"]] or libraries
    distinct = {sources(target) or target["id"]: target for target in wanted}
    return {
        os.path.relpath(t["filename"][0], site.generated): sources(t) for t in distinct.values()
    }
