"""Downloads jars through POMs of Sherpa's own, which hold coordinates and nothing else.

Maven never sees a file of the repository here, so no plugin or extension of its choosing runs.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
import urllib.parse
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from ..recipe import BuildError
from . import pom
from .module import ALONE, NAME, Dependency
from .yard import BRIEF, Yard

GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
OWN_GROUP = "sherpa.fetch"
SUPER_POM = "org/apache/maven/model/pom-4.0.0.xml"
PROPERTY = re.compile(r"\$\{([^}]+)\}")
SECRET = re.compile(r"MAVEN_SETTINGS_XML|\w+_proxy", re.IGNORECASE)
UNREADABLE = "The build could not read"
MOVING = re.compile(r"SNAPSHOT|LATEST|^RELEASE|,")
# Even in batch mode, Maven's first line may begin with codes for the terminal.
ERROR = re.compile(r"\[(?:ERROR|FATAL)\] +(.*\S)")
COMPLAINT = re.compile(
    r"\[ERROR\] Failed to execute goal.*? on project set(\d+): (.*(?:\n.*){0,2})"
)


@dataclass
class Wish:
    """The jars of one class path."""

    dependencies: list[Dependency]
    managed: list[Dependency] = field(default_factory=list)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


@dataclass
class Answer:
    jars: dict[str, list[Path]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    wishes: dict[str, str] = field(default_factory=dict)  # a digest of each that was granted


def add(parent: Element, tag: str, **children: str) -> Element:
    element = SubElement(parent, tag)
    for name, value in children.items():
        if value:
            SubElement(element, name).text = value
    return element


def project_of(identity: Dependency, wish: Wish) -> Element:
    project = add(
        Element("document"),
        "project",
        modelVersion="4.0.0",
        groupId=identity.group,
        artifactId=identity.artifact,
        version=identity.version,
        packaging=identity.type,
    )
    managed = {(it.name, it.classifier): it for it in reversed(wish.managed) if it.version}
    usable = [it for it in reversed(managed.values()) if it.is_literal and it.scope != "system"]
    _list(add(project, "dependencyManagement"), usable)
    _list(project, wish.dependencies)
    return project


def _list(parent: Element, dependencies: Iterable[Dependency]) -> None:
    listing = add(parent, "dependencies")
    for it in dependencies:
        names = {"groupId": it.group, "artifactId": it.artifact, "version": it.version}
        details = {"classifier": it.classifier, "type": it.type, "scope": it.scope}
        exclusions = add(add(listing, "dependency", **names, **details), "exclusions")
        for group, artifact in it.exclusions:
            if all(word == "*" or NAME.fullmatch(word) for word in (group, artifact)):
                add(exclusions, "exclusion", groupId=group, artifactId=artifact)


def _central_url() -> str:
    """As the POM that is built into Maven has it."""
    home = Path(shutil.which(command()[0]) or "").resolve().parents[1]
    for jar in home.glob("lib/maven-model-builder*.jar"):
        with zipfile.ZipFile(jar) as archive:
            built_in = pom.parse(archive.read(SUPER_POM), SUPER_POM)
        return pom.text(built_in, "repositories/repository/url")
    raise BuildError(f"{home} is no whole installation of Maven 3")


def _active_repositories(settings: Element) -> dict[str, str]:
    """URLs by id. A POM could claim an inactive one's id, and with it that server's password."""
    listed = {pom.text(it, ".") for it in settings.iterfind("activeProfiles/activeProfile")}
    active = [
        it
        for it in settings.iterfind("profiles/profile")
        if pom.text(it, "id") in listed or pom.text(it, "activation/activeByDefault") == "true"
    ]
    known = {it.tag: it.text or "" for row in active for it in row.iterfind("properties/*")}
    return {
        pom.text(it, "id"): PROPERTY.sub(lambda use: known.get(use[1], use[0]), pom.text(it, "url"))
        for profile in active
        for it in profile.iterfind("repositories/repository")
        if pom.text(it, "id")
    }


def confining_settings(own: Element | None, environment: Mapping[str, str]) -> Element:
    """Blocks each repository that only some POM names, and passes the proxy variables on."""
    chosen = {"central": _central_url(), **(_active_repositories(own) if own is not None else {})}
    spared = "".join(f",!{name}" for name in chosen)
    settings = Element("settings")
    mirrors = add(settings, "mirrors")
    blocker = {"id": "not-in-settings", "url": "file:///blocked", "blocked": "true"}
    add(mirrors, "mirror", mirrorOf=f"*{spared}", **blocker)
    # A POM may give a spared id another URL, so each is its own mirror. A bare id would outrank
    # the user's mirrors; a list comes after them.
    for name, address in chosen.items():
        add(mirrors, "mirror", id=name, url=address, mirrorOf=f"{name},{name}")
    proxies = add(settings, "proxies")
    exceptions = environment.get("no_proxy", "").replace(" ", "").split(",")
    for protocol in ("https", "http"):
        url = urllib.parse.urlsplit(environment.get(f"{protocol}_proxy", ""))
        if url.hostname:
            add(
                proxies,
                "proxy",
                id=f"sherpa-{protocol}",
                protocol=protocol,
                host=url.hostname,
                port=str(url.port or 80),
                username=urllib.parse.unquote(url.username or ""),
                password=urllib.parse.unquote(url.password or ""),
                nonProxyHosts="|".join(f"*{it}" for it in exceptions if it),
            )
    return settings


def command(*arguments: str) -> list[str]:
    if not shutil.which("mvn"):
        raise BuildError("no JDK was found with Maven beside it")
    return ["mvn", "--batch-mode", "--quiet", "-Dstyle.color=never", *arguments]


def environment(yard: Yard) -> dict[str, str]:
    """It has no passwords, since any POM can quote a variable in an error or a request."""
    public = {name: value for name, value in yard.environment.items() if not SECRET.fullmatch(name)}
    return {**public, "MAVEN_OPTS": " ".join([*BRIEF, os.getenv("MAVEN_OPTS", "")])}


@dataclass
class Resolver:
    """With no `repository` it runs Maven as its user has set it up.

    With one, only Maven Central and the repositories in `settings` are asked.
    """

    yard: Yard
    repository: Path | None = None
    settings: bytes = b""  # of a settings.xml

    def resolve(self, wishes: Mapping[str, Wish]) -> Answer:
        answer = Answer()
        for name, wish in wishes.items():
            if reason := _flaw(wish):
                answer.failures[name] = reason
            elif not wish.dependencies:
                answer.jars[name] = []
            elif (memo := self._memo(wish)) and memo.is_file():
                answer.jars[name] = self._jars_in(memo)
        settled = {*answer.jars, *answer.failures}
        names = [name for name in wishes if name not in settled]
        if not names:
            return answer
        # Maven takes options and extensions from a .mvn above the POM, so that lies far away.
        with tempfile.TemporaryDirectory(prefix="maven-") as scratch:
            output = self._run(Path(scratch), [wishes[name] for name in names])
            complaints = {int(number): text for number, text in COMPLAINT.findall(output)}
            for number, name in enumerate(names):
                listing = Path(scratch, f"set{number}", "jars")
                if listing.is_file():
                    answer.jars[name] = self._jars_in(listing)
                    if memo := self._memo(wishes[name]):
                        shutil.copyfile(listing, memo)
                else:
                    answer.failures[name] = _reason(complaints.get(number), output)
        # For one bill of materials that it cannot get, Maven reads none of the POMs.
        if len(names) > 1 and UNREADABLE in output:
            for name in names:
                alone = self.resolve({name: wishes[name]})
                answer.failures.pop(name, None)
                answer.failures |= alone.failures
                answer.jars |= alone.jars
        return answer

    def fetch_pom(self, wanted: Dependency) -> bytes:
        """Maven fetches its parents with it, so those need no further run."""
        bare = Dependency(wanted.group, wanted.artifact, wanted.version, "", "", "pom", ALONE)
        name = f"{wanted.artifact}-{wanted.version}.pom"
        relative = Path(*wanted.group.split("."), wanted.artifact, wanted.version, name)
        kept = self.yard.jars / "poms" / relative
        if bare.is_literal and kept.is_file():
            return kept.read_bytes()
        known = self.repository / relative if self.repository and bare.is_literal else None
        if not known or not known.is_file():
            answer = self.resolve({"": Wish([bare])})
            if not answer.jars.get(""):
                raise BuildError(answer.failures.get("", f"cannot resolve {wanted.name}"))
            known = answer.jars[""][0]
        kept.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(known, kept).read_bytes()

    def _memo(self, wish: Wish) -> Path | None:
        """Where an answer that cannot change is kept, which saves the seconds of Maven's start."""
        is_fixed = not any(MOVING.search(it.version) for it in wish.dependencies + wish.managed)
        return self.repository / f"answer-{wish.digest}" if self.repository and is_fixed else None

    def _jars_in(self, listing: Path) -> list[Path]:
        """A dependency's own POM may name any file as a "system" dependency."""
        paths = map(Path, filter(None, listing.read_text().split(os.pathsep)))
        top = (self.repository or Path("/")).resolve()
        return [path for path in paths if path.resolve().is_relative_to(top)]

    def _run(self, folder: Path, wishes: list[Wish]) -> str:
        top = project_of(Dependency(OWN_GROUP, "all", "1", type="pom"), Wish([]))
        modules = add(top, "modules")
        for number, wish in enumerate(wishes):
            name = SubElement(modules, "module").text = f"set{number}"
            (folder / name).mkdir()
            project = project_of(Dependency(OWN_GROUP, name, "1", type="pom"), wish)
            ElementTree(project).write(folder / name / "pom.xml")
        ElementTree(top).write(folder / "pom.xml")

        arguments = ["--fail-at-end", "--update-snapshots", "-Dmdep.outputFile=jars", GOAL]
        if self.repository:
            settings = self.settings.strip()
            own = pom.parse(settings, "Maven's settings.xml") if settings else None
            (folder / "user.xml").write_bytes(settings or b"<settings/>")
            ElementTree(confining_settings(own, os.environ)).write(folder / "global.xml")
            arguments += ["--global-settings=global.xml", "--settings=user.xml"]
            arguments += [f"-Dmaven.repo.local={self.repository}"]
        return self.yard.run(command(*arguments), folder, environment(self.yard)).output


def _flaw(wish: Wish) -> str:
    """Maven would refuse all the POMs for the sake of such a one."""
    managed = {it.name for it in wish.managed if it.version and it.is_literal}
    has_bill = any(it.scope == "import" and it.name in managed for it in wish.managed)
    for it in wish.dependencies:
        if not it.is_literal:
            return (
                f"cannot resolve {it.name}:{it.version}, since only running the build would tell it"
            )
        if not it.version and not has_bill and it.name not in managed:
            return f"cannot resolve {it.name}, since no build file states its version"
    return ""


def _reason(complaint: str | None, output: str) -> str:
    text = complaint or " ".join(ERROR.findall(output)[:3]) or output[-500:]
    text = re.sub(r"\[ERROR\]|-> \[Help.*|To see the full.*", "", text, flags=re.DOTALL)
    text = re.sub(rf"Could not \w+ dependencies for project {OWN_GROUP}\S+", "", text)
    text = re.sub(r"//[^/@\s]+@", "//***@", text)
    return f"cannot resolve the dependencies: {' '.join(text.split())}"
