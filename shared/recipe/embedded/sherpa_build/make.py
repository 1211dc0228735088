"""The rungs that end in make: Autotools, a configure script, and a Makefile alone."""

from __future__ import annotations

import os
import re
import shutil
import time
from pathlib import Path

from . import direct, layout, obstacles, switches
from .layout import Role
from .recipe import NotConfigured
from .site import JOBS, Done, Site, walk
from .units import Harvest, Recorder

MAKEFILES = ("GNUmakefile", "makefile", "Makefile", "BSDmakefile")
AUTOCONF_INPUTS = ("configure.ac", "configure.in")
CONFIGURE_SCRIPTS = ("configure", "configure.sh", "Configure", "configure.py")
BOOTSTRAP_SCRIPTS = ("autogen.sh", "bootstrap", "bootstrap.sh", "buildconf", "buildconf.sh")

AUTOCONF_SETTINGS = [
    "--disable-option-checking",
    "--disable-dependency-tracking",
    "--disable-maintainer-mode",
    "--disable-nls",
    "--disable-shared",
    "--enable-static",
]
AUTOTOOLS_OUTPUT = re.compile(r"aclocal\.m4|configure|Makefile\.in|.*\.h\.in|stamp-h.*")
LACKS_GENERATED_FILE = re.compile(r"cannot (find|run) .*(auxiliary|install-sh|input file|config\.)")
BSD_DIRECTIVE = re.compile(r"^\.\s*(include\s*[<\"]|if(n?def)?\s|for\s)", re.MULTILINE)
LIBTOOL_NEEDS = re.compile(r"^dependency_libs='(.*)'", re.MULTILINE)
COPIES = re.compile(r"(^|[\s/;@])(g?install(-sh)?|cp)\s")
MAX_CONFIGURE_LINES = 12
CONFIGURE_ERROR = re.compile(r"^configure: error: (?!in [`']).*", re.MULTILINE)
# Autoconf puts these around the line that states the cause.
NO_CAUSE = re.compile(r"^configure: error: in [`'].*':$|^See [`']config\.log'")
STATES_CAUSE = re.compile(r"\b(error|fatal)(:| \w)", re.IGNORECASE)


def with_autotools(site: Site) -> Harvest:
    recorder = Recorder(site)
    # Many a bootstrap script would go on to configure, with options of its own.
    environment = {**recorder.environment(configuring=True), "NOCONFIGURE": "1"}

    def configure() -> Done:
        options = [*AUTOCONF_SETTINGS, *switches.unwanted(switches.of_configure(site))]
        command = [*_script(site, "configure"), *switches.arguments(site, options)]
        if site.lenient:
            obstacles.disarm_configure(site)
        done = site.run_script(command, environment)
        for error in CONFIGURE_ERROR.findall(done.output) if site.lenient else []:
            site.pass_over(error)
        return done

    done = None
    if _first_of(site, ("configure",)):
        _freshen_generated_files(site)
        done = configure()
    if not done or (not done.ok and LACKS_GENERATED_FILE.search(done.output)):
        _generate_configure(site, environment)
        done = configure()
    _require_configured(done)

    harvest = _make(site, recorder, ["MAKEINFO=true"])
    for path in (path for path in walk(site.root) if path.suffix == ".la"):
        harvest.libraries += " ".join(LIBTOOL_NEEDS.findall(layout.read(path))).split()
    return harvest


def with_configure_script(site: Site) -> Harvest:
    """A script that was written by hand may refuse any option, so it gets only the recipe's."""
    recorder = Recorder(site)
    script = _script(site, _first_of(site, CONFIGURE_SCRIPTS) or "configure")
    command = [*script, *site.recipe.library.options]
    _require_configured(site.run_script(command, recorder.environment(configuring=True)))
    return _make(site, recorder, [])


def with_makefile(site: Site) -> Harvest:
    return _make(site, Recorder(site), switches.arguments(site, ["CC=clang", "CXX=clang++"]))


def _first_of(site: Site, names: tuple[str, ...]) -> str:
    return next((name for name in names if (site.project / name).is_file()), "")


def _script(site: Site, name: str) -> list[str]:
    """The command for a script, which may have lost its mode in an archive."""
    path = site.project / name
    if not layout.read(path).startswith("#!"):
        return ["sh", f"./{name}"]
    path.chmod(0o755)
    return [f"./{name}"]


def _freshen_generated_files(site: Site) -> None:
    """Git keeps no times, so make would ask for the very Automake release that wrote these."""
    now = time.time()
    for path in walk(site.project):
        if AUTOTOOLS_OUTPUT.fullmatch(path.name) and not path.is_symlink():
            os.utime(path, (now, now))


def _generate_configure(site: Site, environment: dict[str, str]) -> None:
    if script := _first_of(site, BOOTSTRAP_SCRIPTS):
        # Gnulib's script would ask Git for Gnulib, and download translations.
        text, gnulib = layout.read(site.project / script), site.project / "gnulib"
        options = ["--skip-po"] if "--skip-po" in text else []
        if "--gnulib-srcdir" in text and (gnulib / "gnulib-tool").is_file():
            options += ["--no-git", f"--gnulib-srcdir={gnulib}"]
        done = site.run_script([*_script(site, script), *options], environment)
        if done.ok and _first_of(site, ("configure",)):
            return
    command = ["autoreconf", "--force", "--install"]
    done = obstacles.run_past(site, command, environment, obstacles.of_autoreconf)
    if not done.ok:
        cause = done.from_line_with("error")
        raise NotConfigured(f"autoreconf could not write configure\n{cause}", done.command)


def _require_configured(done: Done) -> None:
    if done.ok:
        return
    lines = [line for line in done.output.splitlines() if line.strip()]
    telling = [line for line in lines[-MAX_CONFIGURE_LINES:] if not NO_CAUSE.search(line)]
    stated = [line for line in telling if STATES_CAUSE.search(line)]
    cause = (stated or telling or ["it printed nothing"])[-1].removeprefix("configure: error: ")
    ending = "\n".join(done.output.strip().splitlines()[-MAX_CONFIGURE_LINES:])
    raise NotConfigured(f"configure failed: {cause.strip()}\n{ending}", done.command)


def _make(site: Site, recorder: Recorder, arguments: list[str]) -> Harvest:
    makefile = _first_of(site, MAKEFILES)
    is_bsd = makefile == "BSDmakefile" or BSD_DIRECTIVE.search(layout.read(site.project / makefile))
    command = ["bmake" if is_bsd else "make", "-k", *arguments]
    done = site.run_script([*command, f"-j{JOBS}"], recorder.environment())
    harvest = recorder.harvest(command[0], done)
    if not harvest.units and any(path.suffix == ".o" for path in walk(site.root)):
        # It names its compiler by a path, past the wrapper. What it generated is still of use.
        harvest = direct.from_sources(site)
    if harvest.units:
        harvest.installed_headers = _installed_headers(site, command, recorder)
    return harvest


def _installed_headers(site: Site, make: list[str], recorder: Recorder) -> list[Path]:
    """Reads them off a dry run, since a Makefile that ignores DESTDIR would install for real."""
    stage = site.build / "stage"
    command = [*make, "-n", "install", f"DESTDIR={stage}"]
    plan = site.run(command, site.project, recorder.environment(configuring=True)).output
    shutil.rmtree(stage, ignore_errors=True)

    copying = filter(COPIES.search, plan.replace("\\\n", " ").splitlines())
    words = {word for line in copying for word in re.findall(r"[\w./*+@-]+", line)}
    named = [word for word in words if word.endswith(layout.HEADER_SUFFIXES)]
    # A word is relative to whichever folder make was in.
    patterns = [re.sub(r"^(\.\.?/)*(?!/)", "", os.path.normpath(word), count=1) for word in named]
    headers = layout.files(site, layout.HEADER_SUFFIXES, Role.OWN)
    return [path for path in headers if any(path.match(p) for p in patterns)]
