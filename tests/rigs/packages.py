"""A mirror on loopback with one small library, split in two packages as Debian would."""

import contextlib
import functools
import hashlib
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from rigs.sherpa import write_tree


def pack(mirror, name, fields=""):
    """Makes a package of the folder of that name, and returns its paragraph of the index."""
    control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: Test\n{fields}"
    control += "Description: A library for a test\n"
    write_tree(mirror / name, {"DEBIAN/control": control})
    file = mirror / f"{name}_1_all.deb"
    subprocess.run(["dpkg-deb", "--build", mirror / name, file], check=True, capture_output=True)
    data = file.read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    return f"{control}Filename: {file.name}\nSize: {len(data)}\nSHA256: {digest}\n"


@contextlib.contextmanager
def serve_package(mirror, stem, signature, result, development=None):
    """Serves lib<stem>-dev, whose one function returns `result`. Yields a line of sources.list."""
    runtime, shared = f"lib{stem}1", f"lib{stem}.so.1"
    development = development or f"lib{stem}-dev"
    write_tree(mirror / development, {f"usr/include/{stem}.h": f"{signature};\n"})
    write_tree(mirror, {"library.c": f"{signature} {{ return {result}; }}\n"})
    for package in (runtime, development):
        (mirror / package / "usr/lib").mkdir(parents=True)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{shared}", "library.c"]
    subprocess.run([*command, "-o", f"{runtime}/usr/lib/{shared}"], cwd=mirror, check=True)
    (mirror / development / f"usr/lib/lib{stem}.so").symlink_to(f"/usr/lib/{shared}")
    index = [pack(mirror, runtime), pack(mirror, development, f"Depends: {runtime} (= 1)\n")]
    write_tree(mirror, {"Packages": "\n".join(index)})
    contents = f"usr/share/doc/{stem}.h  doc/other\nusr/include/{stem}.h   libdevel/{development}\n"
    write_tree(mirror, {"Contents-all": contents, "Contents-amd64": contents})

    handler = functools.partial(SimpleHTTPRequestHandler, directory=mirror)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"deb [trusted=yes] http://127.0.0.1:{server.server_port} ./"
        finally:
            server.shutdown()
