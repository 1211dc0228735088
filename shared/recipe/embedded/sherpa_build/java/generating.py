"""Runs what writes a module's sources. This is the repository's code, so it gets no network."""

from __future__ import annotations

import dataclasses
import hashlib
import shutil
from pathlib import Path
from xml.etree.ElementTree import ElementTree

from ..recipe import BuildError
from . import maven, project
from .module import NAME, Dependency, Generator, Module
from .supplies import Supplies, key, wish_of


def generate(supplies: Supplies, module: Module, modules: list[Module]) -> None:
    """Adds the folder of the new sources to the module."""
    output = module.folder / "target" / "generated-sources"
    for number, generator in enumerate(module.generators, 1):
        jars = supplies[key("generator", module, number)]
        supplies.yard.say(f"Generating sources in {module.folder} with {generator.tool.artifact}")
        if generator.plugin is None:
            _run_antlr(supplies, module, generator, jars, output)
    if any(it.plugin is not None for it in module.generators):
        # Maven's repository is too large to keep for a later build with no network.
        kept = supplies.yard.jars / "generated" / _digest_of_inputs(module)
        if kept.is_dir():
            shutil.copytree(kept, output, dirs_exist_ok=True)
        else:
            _run_maven(supplies, module, modules)
            output.mkdir(parents=True, exist_ok=True)
            shutil.copytree(output, kept, symlinks=True)
    if module.generators:
        module.sources.append(output)


def _digest_of_inputs(module: Module) -> str:
    """Of the grammars, templates and the like, which is all of src/main but its own sources."""
    main = module.folder / "src" / "main"
    digest = hashlib.sha256(module.name.encode())
    for path in sorted(main.rglob("*")):
        is_source = path.suffix == ".java" and path.is_relative_to(main / "java")
        if path.is_file() and not path.is_symlink() and not is_source:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _run_antlr(
    supplies: Supplies, module: Module, generator: Generator, jars: list[Path], output: Path
) -> None:
    grammars = project.files_in([module.folder / "src" / "main" / "antlr"], ".g4")
    places = ["-Xexact-output-dir", "-o", output]
    supplies.yard.java(jars, "org.antlr.v4.Tool", *generator.arguments, *places, *grammars)


def _run_maven(supplies: Supplies, module: Module, modules: list[Module]) -> None:
    """On a POM with only the generators, so that no other plugin has to be downloaded."""
    yard = supplies.yard
    version = module.properties["project.version"]
    identity = dataclasses.replace(Dependency.parse(module.name), version=version, type="pom")
    reduced = maven.project_of(identity, wish_of(module, modules))
    own = {
        name: value
        for name, value in module.properties.items()
        if NAME.fullmatch(name) and name not in ("parent", "tag")
    }
    maven.add(reduced, "properties", **own)
    plugins = maven.add(maven.add(reduced, "build"), "plugins")
    plugins.extend(it.plugin for it in module.generators if it.plugin is not None)
    # Some generators pass over a project that is packaged as a POM.
    reduced[:] = [it for it in reduced if it.tag != "packaging"]
    path = module.folder / "generators.xml"
    ElementTree(reduced).write(path)

    repository = yard.jars / "repository"
    local = [f"-Dmaven.repo.local={repository}"] if repository.is_dir() else []
    command = maven.command("--offline", *local, f"--file={path}", "process-sources")
    # The repository's .mvn folder would ask for extensions.
    environment = {**maven.environment(yard), "MAVEN_BASEDIR": str(yard.jars)}
    done = yard.run(command, module.folder, environment)
    if not done.ok:
        errors = " ".join(maven.ERROR.findall(done.output)[:2])
        raise BuildError(f"cannot generate the sources of {module.folder}: {errors}\n{done.output}")
