"""What `sherpa run` makes of folders, Git URLs and sources that it cannot use."""

import contextlib
from pathlib import Path
from urllib.parse import quote

import pytest
from rigs.gitserver import GitServer
from rigs.sherpa import commit_all, git, run, write_tree

JOB_FAILED = 3
OTHER_HOST = "127.0.0.2"
PASSWORD = "s3cr3t/p@ss w0rd"

# It does not compile, so a job ends soon after the step that these tests are about.
LIBRARY = {"lib.c": "#error unfinished\n", "lib.h": "int parse(const char *text);\n"}


def repository(folder, files=LIBRARY):
    write_tree(folder, files)
    return commit_all(folder)


def add_submodule(folder, path, url, commit):
    git(folder, "config", "--file=.gitmodules", f"submodule.{path}.path", path)
    git(folder, "config", "--file=.gitmodules", f"submodule.{path}.url", url)
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    git(folder, "add", ".gitmodules")
    git(folder, "commit", "--quiet", "--message=Add a submodule")
    return git(folder, "rev-parse", "HEAD")


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path) for path in paths if ".git" not in path.parts}


def snapshot(folder, without):
    paths = (path for path in folder.rglob("*") if without not in (path, *path.parents))
    return {path: path.lstat().st_ctime_ns for path in paths}


def assert_refused(result, *phrases):
    """The job failed, and said why exactly once."""
    assert result.status == JOB_FAILED, result.text
    message = result.summary["message"]
    assert all(phrase in message for phrase in phrases), message
    assert phrases[0] in result.text


def assert_nowhere(secret, result):
    forms = [secret.encode(), quote(secret, safe="").encode()]
    texts = {"the terminal": result.text.encode()}
    texts.update({path: path.read_bytes() for path in result.out.rglob("*") if path.is_file()})
    assert not [place for place, text in texts.items() if any(form in text for form in forms)]


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            yield path.read_bytes()


def test_a_working_tree_is_copied_as_its_owner_sees_it_and_left_alone(tmp_path):
    source = tmp_path / "my bibliothèque"
    repository(source / "nested", {"kept.gen": "", ".gitignore": "*.tmp\n"})
    commit = repository(source, {**LIBRARY, "tracked.gen": "", "deleted.c": ""})
    (source / "deleted.c").unlink()
    write_tree(
        source,
        {
            ".gitignore": "*.gen\ncache/\n",
            "lib.h": "/* edited */\n",
            ":untracked.c": "",
            "ignored.gen": "",
            "cache/data": "",
            "nested/ignored.tmp": "",
            "lib.o": "",
            "cmake-out/CMakeCache.txt": "",
            "cmake-out/config.h": "",
            "output/earlier/.sherpa/state": "",
            "output/earlier/src/lib.c": "",
        },
    )
    (source / "lib.c").chmod(0o600)
    out = source / "output" / "this résultat"
    out.mkdir()
    before = snapshot(source, without=out)

    result = run(source, out)

    assert files_in(out / "src") == {
        *LIBRARY,
        *(".gitignore", "tracked.gen", ":untracked.c", "nested/.gitignore", "nested/kept.gen"),
    }
    assert (out / "src" / "lib.h").read_text() == "/* edited */\n"
    assert result.summary["commit"] == commit
    assert snapshot(source, without=out) == before


@pytest.mark.parametrize("kind", ["default", "branch", "tag", "commit", "abbreviation"])
def test_a_ref_chooses_the_revision(tmp_path, kind):
    source = tmp_path / "é repository"
    first = repository(source)
    git(source, "branch", "old/stable")
    git(source, "tag", "--annotate", "--message=Release", "v1")
    latest = repository(source, {"new.h": ""})
    ref = {"branch": "old/stable", "tag": "v1", "commit": first, "abbreviation": first[:8]}.get(
        kind
    )

    result = run(source.as_uri(), tmp_path / "out", *(["--ref", ref] if ref else []))

    assert result.summary["commit"] == (first if ref else latest)
    assert (result.out / "src" / "new.h").exists() == (not ref)


def test_a_linked_working_tree_can_be_given_with_a_ref(tmp_path):
    first = repository(tmp_path / "main")
    git(tmp_path / "main", "worktree", "add", tmp_path / "linked")
    repository(tmp_path / "linked", {"new.h": ""})
    assert run(tmp_path / "linked", tmp_path / "out", "--ref", "main").summary["commit"] == first


def test_a_server_of_plain_files_is_fetched_from(tmp_path):
    commit = repository(tmp_path / "lib")
    with GitServer(tmp_path) as server:
        server.plain_files = True
        assert run(server.url("lib"), tmp_path / "out").summary["commit"] == commit


def test_a_password_reaches_only_its_own_server(tmp_path, backend):
    private, public = tmp_path / "private", tmp_path / "public"
    with GitServer(private, f"me:{PASSWORD}") as server, GitServer(public, "other:x") as stranger:
        repository(private / "lib")
        add_submodule(private / "lib", "own", "../dep", repository(private / "dep", {"dep.h": ""}))
        commit = add_submodule(
            private / "lib", "foreign", stranger.url("dep"), repository(public / "dep")
        )
        listed = []
        server.on_request = lambda: listed.extend(command_lines())
        url = server.url("lib", f"me:{quote(PASSWORD, safe='')}")
        result = run(url, tmp_path / "out", env=backend)

    assert result.summary["commit"] == commit
    assert (result.out / "src" / "own" / "dep.h").exists()
    assert {given for _, given in stranger.requests} == {None}
    assert any(b"git-remote-http" in line for line in listed)
    assert not [line for line in listed if b"s3cr3t" in line]
    assert_nowhere(PASSWORD, result)


def test_a_wrong_password_is_not_repeated(tmp_path):
    repository(tmp_path / "lib")
    with GitServer(tmp_path, "me:right") as server:
        result = run(server.url("lib", f"me:{quote(PASSWORD, safe='')}"), tmp_path / "out")
    assert_refused(result, "accepted no credentials", "SHERPA_GIT_CREDENTIALS")
    assert_nowhere(PASSWORD, result)


def test_credentials_come_from_the_settings_too(tmp_path):
    commit = repository(tmp_path / "lib")
    with GitServer(tmp_path, "me:right") as server:
        urls = f"https://me:wrong@elsewhere.test\r\n{server.url('', 'me:right')}\r\n"
        result = run(server.url("lib"), tmp_path / "out", env={"SHERPA_GIT_CREDENTIALS": urls})
    assert result.summary["commit"] == commit


def test_submodules_and_redirects_pass_the_address_policy(tmp_path):
    """Only the name localhost is admitted, so the same machine by its number is not."""
    dependency = repository(tmp_path / "dep", {"dep.h": ""})
    repository(tmp_path / "lib")
    with GitServer(tmp_path) as server, GitServer(tmp_path) as forbidden:
        server.redirects = {
            "old": server.url("lib", host="localhost"),
            "moved": "/dep",
            "lure": forbidden.url("dep"),
            "loop": "/loop",
        }
        urls = {
            "admitted": "../moved",
            "direct": forbidden.url("dep"),
            "redirected": "../lure",
            "endless": "../loop",
            "local": (tmp_path / "dep").as_uri(),
        }
        for path, url in urls.items():
            add_submodule(tmp_path / "lib", path, url, dependency)
        result = run(
            server.url("old", host="localhost"),
            tmp_path / "out",
            env={"SHERPA_ALLOWED_PRIVATE_HOSTS": "localhost"},
        )

    assert files_in(result.out / "src") == {*LIBRARY, ".gitmodules", "admitted/dep.h"}
    assert forbidden.requests == []
    assert "SHERPA_ALLOWED_PRIVATE_HOSTS" in result.text


def test_only_the_private_host_that_the_user_named_is_reached(tmp_path):
    leaf = repository(tmp_path / "leaf", {"leaf.h": ""})
    repository(tmp_path / "middle", {"middle.h": ""})
    repository(tmp_path / "lib")
    with GitServer(tmp_path) as named, GitServer(tmp_path, address=OTHER_HOST) as other:
        elsewhere = other.url("leaf", host=OTHER_HOST)
        named.redirects = {"old": named.url("lib"), "lure": elsewhere}
        add_submodule(tmp_path / "middle", "near", named.url("leaf"), leaf)
        middle = add_submodule(tmp_path / "middle", "far", elsewhere, leaf)
        add_submodule(tmp_path / "lib", "middle", "../middle", middle)
        add_submodule(tmp_path / "lib", "direct", elsewhere, leaf)
        add_submodule(tmp_path / "lib", "redirected", "../lure", leaf)

        job = run(named.url("old"), tmp_path / "out")
        lured = run(named.url("lure"), tmp_path / "lured")
        assert other.requests == []
        listed = {"SHERPA_ALLOWED_PRIVATE_HOSTS": OTHER_HOST}
        allowed = run(named.url("middle"), tmp_path / "allowed", env=listed)

    nested = {f"middle/{name}" for name in (".gitmodules", "middle.h", "near/leaf.h")}
    assert files_in(job.out / "src") == {*LIBRARY, ".gitmodules", *nested}
    assert "the submodule direct is left out" in job.text
    assert lured.status == 3 and "SHERPA_ALLOWED_PRIVATE_HOSTS" in lured.text
    assert {"near/leaf.h", "far/leaf.h"} < files_in(allowed.out / "src")


def test_a_mirror_is_tried_through_the_proxy_when_github_fails(tmp_path):
    commit = repository(tmp_path / "owner" / "lib")
    with GitServer(tmp_path) as proxy:
        settings = {
            "SHERPA_DOCKER_HTTP_PROXY": proxy.url(""),
            "SHERPA_DOCKER_HTTPS_PROXY": proxy.url(""),
            "SHERPA_GIT_MIRRORS": "http://mirror.test/",
        }
        result = run("https://github.com/owner/lib", tmp_path / "out", env=settings)
    assert proxy.requests[0] == ("github.com:443", None)
    assert result.summary["commit"] == commit


def test_the_usual_proxy_variable_is_obeyed_and_pointers_of_git_lfs_are_told_of(tmp_path):
    files = {**LIBRARY, ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\r\n"}
    commit = repository(tmp_path / "lib", files)
    with GitServer(tmp_path) as proxy:
        result = run("http://git.test/lib", tmp_path / "out", env={"http_proxy": proxy.url("")})
    assert result.summary["commit"] == commit, result.text
    assert "keeps files in Git LFS" in (result.out / "job.log").read_text()


def test_a_missing_path(tmp_path):
    result = run(tmp_path / "nowhere", tmp_path / "out")
    assert result.status == 2
    assert result.text.count("nowhere") == 1


def test_a_server_that_has_gone_away(tmp_path):
    with GitServer(tmp_path) as server:
        url = server.url("lib")
    assert_refused(run(url, tmp_path / "out"), "cannot be reached", url, "check the URL")


def test_a_repository_that_the_server_lacks(tmp_path):
    with GitServer(tmp_path) as server:
        assert_refused(run(server.url("lib"), tmp_path / "out"), "no Git repository", "check")


@pytest.mark.parametrize(
    ("files", "flags", "phrases"),
    [
        (LIBRARY, ["--ref", "v9"], ['no branch, tag or commit "v9"', "--ref", "main"]),
        (LIBRARY, ["--ref", "0123abcd"], ["no branch, tag or commit"]),
        (LIBRARY, ["--ref", "main:other"], ["is not a name", "--ref"]),
        (LIBRARY, ["--subdir", "nowhere"], ['no folder "nowhere"', "--subdir"]),
        (None, [], ["empty repository", "commit the library"]),
        ({}, [], ["is empty", "C, C++ or Java"]),
        ({"main.rs": "fn main() {}", "x.py": ""}, [], ["written in Rust", "C, C++ or Java"]),
    ],
)
def test_a_repository_with_nothing_to_fuzz(tmp_path, files, flags, phrases):
    source = tmp_path / "lib"
    source.mkdir()
    git(source, "init", "--quiet")
    if files is not None:
        git(source, "symbolic-ref", "HEAD", "refs/heads/main")
        repository(source, files)
    assert_refused(run(source.as_uri(), tmp_path / "out", *flags), *phrases)
