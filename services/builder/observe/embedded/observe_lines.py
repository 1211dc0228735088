"""What the project's build files and test scripts say: macros, and its programs' command lines."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path

from sherpa_build import layout, leads
from sherpa_build.programs import distance
from sherpa_build.site import CODE_SUFFIX, walk

SCRIPT = re.compile(r".*\.(test|bats|py|pl|t|bash|in|am|bazel)|BUILD|README.*", re.IGNORECASE)
MAX_SCRIPT_BYTES = 256 << 10
MAX_SCRIPTS = 2000
MAX_WORDS = 12
VARIABLE = re.compile(r"\$\{(\w+)\}|\$\((\w+)\)|\$(\w+|[@*<])|@(\w+)@")
NAMES_TOP = re.compile(r"(?i)top_|root|PROJECT_SOURCE|CMAKE_SOURCE|^(?!CMAKE).+_SOURCE_DIR")
# The end of a command in a shell script or a CMake call.
END = re.compile(r"[|;&>#`]|(?<![\w(])\)|\)\s*$|\s\d>|\b(?:WORKING_DIRECTORY|DEPENDS|COMMENT)\b")
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
OPTION = re.compile(r"--?[A-Za-z0-9][\w=.,:+-]*")

# Words of a command line that stand for a sample, and for a file to write.
SAMPLE, OUTPUT = "\0sample", "\0output"
Line = tuple[str, ...]


def _is_script(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_SCRIPT_BYTES:
        return False
    if leads.BUILD_FILE.fullmatch(path.name) or SCRIPT.fullmatch(path.name):
        return True
    return not path.suffix and os.access(path, os.X_OK)


class Scripts:
    def __init__(self, top: Path) -> None:
        self.top = top
        paths = sorted(filter(_is_script, walk(top)), key=lambda path: len(path.parts))
        self._texts = {path: layout.read(path).replace("\\\n", " ") for path in paths[:MAX_SCRIPTS]}

    def folder_of(self, variable: str, script: Path) -> Path:
        """What a variable for a folder is likely to hold."""
        return self.top if NAMES_TOP.search(variable) else script.parent

    def _near(self, source: Path, word: str) -> list[Path]:
        found = (path for path, text in self._texts.items() if word in text)
        return sorted(found, key=lambda path: distance(path, source))

    def _expanded(self, text: str, script: Path) -> str:
        def folder(found: re.Match[str]) -> str:
            return str(self.folder_of("".join(filter(None, found.groups())), script))

        return VARIABLE.sub(folder, text)

    def macro(self, name: str, source: Path) -> str | None:
        """Its value in C, if the build defines it."""
        pattern = re.compile(rf"(?:-D|[\s(\"']){name}=(\S+)|-D{name}\b")
        for script in self._near(source, name):
            if found := pattern.search(self._texts[script]):
                given = found[1] or "1"
                given = given.split("'.format")[0].rstrip(",")
                while given.count(")") > given.count("("):
                    given = given[: given.rindex(")")]
                value = self._expanded(re.sub(r"[\\\"']", "", given), script)
                is_text = '"' in given or "/" in value
                return f'"{value}"' if is_text else value
        return None

    def lines(self, source: Path) -> list[tuple[Line, list[Path]]]:
        """The arguments that scripts give to the program, with the samples that they name."""
        names = {source.stem, source.stem.replace("_", "-")}
        if source.stem in ("main", "cli"):
            names = {source.parent.name}
        called = "|".join(map(re.escape, names))
        call = re.compile(
            rf"(?:^|[\s/:{{(\"])(?:{called})(?:\$\(EXEEXT\)|[>}})\"])*[ \t]+(.+)", re.M
        )
        lines: dict[Line, list[Path]] = {}
        for script in dict.fromkeys(path for name in names for path in self._near(source, name)):
            for rest in call.findall(self._texts[script]):
                line, samples = self._read(END.split(rest)[0], script)
                if samples or any(map(OPTION.fullmatch, line[:1])):
                    lines.setdefault(line, []).extend(samples)
        return list(lines.items())

    def _read(self, text: str, script: Path) -> tuple[Line, list[Path]]:
        line: list[str] = []
        samples: list[Path] = []
        for quoted in WORD.findall(text)[:MAX_WORDS]:
            word = re.sub("[\"']", "", quoted)
            if word == "<":
                continue
            files = [] if word.startswith("-") else self._files(word, script)
            if any(CODE_SUFFIX.fullmatch(path.suffix) for path in files):
                return (), []  # the command that builds it
            if files or VARIABLE.search(word):
                samples += files if SAMPLE not in line else []
                line += [OUTPUT if SAMPLE in line and not files else SAMPLE]
            elif "\0" not in word:
                line.append(word)
        return tuple(line), samples

    def _files(self, word: str, script: Path) -> list[Path]:
        """Those of the repository that a word names, from any folder above the script."""
        name = VARIABLE.sub("", word).lstrip("/")
        folders = [folder for folder in script.parents if folder.is_relative_to(self.top)]
        for folder in folders if name.strip("*") and ".." not in name else []:
            found = sorted(map(Path, glob.glob(f"{glob.escape(str(folder))}/{name}")))
            if files := [path for path in found if path.is_file() and not path.is_symlink()]:
                return files
        return []
