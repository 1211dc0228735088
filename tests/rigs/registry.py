"""An image registry that serves what `docker save` wrote, and has no other image."""

import hashlib
import json
import re
import tarfile
from http.server import BaseHTTPRequestHandler

from rigs.server import BackgroundServer

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
CONFIG = "application/vnd.docker.container.image.v1+json"
# Docker looks at a layer's bytes to see whether it is compressed.
LAYER = "application/vnd.docker.image.rootfs.diff.tar.gzip"


class Registry(BackgroundServer):
    def __init__(self, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.address = f"{address}:{self.server_port}"
        self.manifests = {}  # by "name:tag" and "name:digest"
        self.blobs = {}  # from a digest to its (archive, offset, size)

    def offer(self, archive):
        with tarfile.open(archive) as tar:

            def blob(kind, name, digest):
                member = tar.getmember(name)
                self.blobs[digest] = (archive, member.offset_data, member.size)
                return {"mediaType": kind, "digest": digest, "size": member.size}

            for image in json.load(tar.extractfile("manifest.json")):
                config = tar.extractfile(image["Config"]).read()
                layers = zip(image["Layers"], json.loads(config)["rootfs"]["diff_ids"])
                manifest = {
                    "schemaVersion": 2,
                    "mediaType": MANIFEST,
                    "config": blob(CONFIG, image["Config"], digest_of(config)),
                    "layers": [
                        self.known(digest) or blob(LAYER, name, digest) for name, digest in layers
                    ],
                }
                text = json.dumps(manifest).encode()
                for name in image["RepoTags"]:
                    self.manifests[name] = text
                    self.manifests[f"{name.rpartition(':')[0]}:{digest_of(text)}"] = text

    def known(self, digest):
        """A layer that two images share may be a link in the second."""
        if digest in self.blobs:
            return {"mediaType": LAYER, "digest": digest, "size": self.blobs[digest][2]}
        return None


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def begin(self, status, kind, size):
        """Returns whether a body is to follow."""
        self.send_response(status)
        self.send_header("Docker-Distribution-API-Version", "registry/2.0")
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", size)
        self.end_headers()
        return self.command == "GET"

    def answer(self, status, kind, body):
        if self.begin(status, kind, len(body)):
            self.wfile.write(body)

    def do_GET(self):
        found = re.fullmatch(r"/v2/(.+)/(?:manifests|blobs)/([^/]+)", self.path)
        if not found:
            self.answer(200, "application/json", b"{}")
        elif manifest := self.server.manifests.get(f"{found[1]}:{found[2]}"):
            self.answer(200, MANIFEST, manifest)
        elif found[2] in self.server.blobs:
            archive, offset, size = self.server.blobs[found[2]]
            if self.begin(200, "application/octet-stream", size):
                with open(archive, "rb") as file:
                    self.connection.sendfile(file, offset, size)
        else:
            errors = [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]
            self.answer(404, "application/json", json.dumps({"errors": errors}).encode())

    do_HEAD = do_GET
