"""Runs sherpa-index by itself, on a library that needs no build."""

import json
import re
import subprocess

from rigs.sherpa import BUILD, write_tree

INDEXER = BUILD / "bin" / "sherpa-index"


def describe(folder, files, language):
    """Writes the library, and returns the command that indexes it into folder/api.json.

    All its headers are public, and the sources at its top are its units.
    """
    root = write_tree(folder / "src", files)
    units = [name for name in files if name.endswith(".c") and "/" not in name]
    defined = (re.findall(r"(\w+)\(", files[unit]) for unit in units)
    library = {
        "root": str(root),
        "language": language,
        "flags": [],
        "include_dirs": [str(root)],
        "installed_headers": [str(root / name) for name in files if name.endswith(".h")],
        "units": [{"file": str(root / unit), "flags": [f"-I{root}"]} for unit in units],
        "exported": sorted({name for names in defined for name in names}),
    }
    (folder / "library.json").write_text(json.dumps(library))
    return [INDEXER, folder / "library.json", folder / "api.json"]


def index(folder, files, language):
    """The document that sherpa-index writes for a library, given as to `describe`."""
    subprocess.run(describe(folder, files, language), check=True, timeout=120)
    return json.loads((folder / "api.json").read_text())


def only(items, name):
    found = [item for item in items if item.get("name") == name]
    assert len(found) == 1, f"{len(found)} are named {name}"
    return found[0]


class Model:
    """Looks things up in such a document by their names."""

    def __init__(self, document):
        assert not document.get("problems"), document["problems"]
        self.document = document
        self.names = {function["name"] for function in document["functions"]}

    def function(self, name):
        return only(self.document["functions"], name)

    def parameter(self, function, name):
        return only(self.function(function)["parameters"], name)

    def record(self, name):
        return only(self.document["records"], name)
