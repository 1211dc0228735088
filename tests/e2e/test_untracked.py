"""What Git does not track is built and fuzzed, and reaches neither an export nor a model."""

import json
import shutil
import subprocess

from rigs.libraries import FAULTY_SOURCE, HARNESS, HEADER, PLAIN, SOURCE
from rigs.live import wait_for
from rigs.model import GIVE_UP, ScriptedModel, check, patch, read
from rigs.ossfuzz import contents, export
from rigs.releases import FORMATS, release
from rigs.sherpa import BUILD, commit_all, environment, git, run, write_tree

SECRET = b"Quibblesworth"
PRIVATE = {
    "tests/data/customer.txt": b"Ada " + SECRET + b",4111,London\n",
    "tests/data/ignored.txt": b"Bob " + SECRET + b",4222,Paris\n",
    ".env": b"OWNER=" + SECRET + b"\n",
}
TRACKED = {**PLAIN, ".gitignore": "ignored.txt\n", "tests/data/sample.txt": "public,sample\n"}
NEW_CODE = {
    "draft.h": "#include <stddef.h>\n/* For Quibblesworth. */\n"
    "int draft_parse(const unsigned char *data, size_t size);\n",
    "draft.c": """\
#include "draft.h"
#include <string.h>
int draft_parse(const unsigned char *data, size_t size)
{
    return size >= 13 && !memcmp(data, "Quibblesworth", 13);
}
""",
}


def holding(text, folder):
    return [name for name, content in contents(folder).items() if text in content]


def checkout(folder, tracked, untracked):
    commit_all(write_tree(folder, tracked))
    return write_tree(folder, untracked)


def exported(out, to):
    done = export(out, "oss-fuzz", to, "--fuzz-time=0", "--operations")
    assert done.status == 0, done.text
    assert holding(SECRET, to) == []
    return done.stdout


def told(model):
    return "\n".join(text for request in model.requests for text in request.texts)


def test_untracked_data_gives_no_seed_and_is_exported_only_once_it_is_added(tmp_path):
    edited = SOURCE + "/* Not committed yet. */\n"
    source = checkout(tmp_path / "tally", TRACKED, {**PRIVATE, "tally.c": edited})
    checkout(source / "scratch", {"notes.txt": SECRET}, {})
    job = run(source, tmp_path / "out", "--fuzz-time=1")
    assert job.status == 0 and "Git does not track .env, scratch/notes.txt" in job.text, job.text
    assert holding(SECRET, job.out / "fuzz") == []

    said = exported(job.out, tmp_path / "first")
    assert set(contents(tmp_path / "first/tally")) == set(TRACKED)
    assert (tmp_path / "first/tally/tally.c").read_text() == edited
    assert any("seeds.zip/" in it for it in holding(b"public,sample", tmp_path / "first/fuzz"))
    assert "\n  tests/data/customer.txt\n" in said and "`git add`" in said

    # What the job copied of .env is not what Git has.
    (source / ".env").write_text("OWNER=\n")
    git(source, "add", ".env", "tests/data/customer.txt")
    assert export(job.out, "oss-fuzz", tmp_path / "second").status == 0
    assert holding(SECRET, tmp_path / "second") == ["tally/tests/data/customer.txt"]


def test_a_subfolder_of_a_checkout_is_judged_by_that_checkout(tmp_path):
    tracked = {f"tally/{name}": text for name, text in TRACKED.items()}
    top = checkout(tmp_path / "top", {**tracked, "tally/fuzz/own.c": HARNESS}, {})
    source = write_tree(top / "tally", PRIVATE)
    job = run(source, tmp_path / "out", "--fuzz-time=1", "--harnesses=existing")
    assert job.status == 0, job.text
    assert "\n  tests/data/ignored.txt\n" in exported(job.out, tmp_path / "to")


def test_a_folder_with_no_git_is_listed_and_gives_no_dot_file(tmp_path):
    hidden = {".env": SECRET, "tests/.private/key.txt": SECRET}
    source = write_tree(tmp_path / "tally", {**TRACKED, **hidden, "fuzz/own.c": HARNESS})
    job = run(source, tmp_path / "out", "--fuzz-time=1", "--harnesses=existing")
    said = exported(job.out, tmp_path / "to").splitlines()
    copied = set(contents(tmp_path / "to/tally"))
    assert copied == {*PLAIN, "tests/data/sample.txt", "fuzz/own.c"}
    assert {f"  tally/{name}" for name in copied} | {"  .env"} <= set(said)


def test_new_code_is_fuzzed_but_nothing_made_from_it_leaves(tmp_path):
    tracked = {**TRACKED, "tally.c": FAULTY_SOURCE, "fuzz/own.c": HARNESS, "fuzz/corpus/a": "!"}
    tracked["tally.c"] += "int tally_size(const char *text) { return text[0]; }\n"
    tracked["tally.h"] = HEADER + "int tally_size(const char *text);\n"
    source = checkout(tmp_path / "tally", tracked, {**PRIVATE, **NEW_CODE})
    prying = [
        {"action": "list_files", "path": ""},
        *({"action": "search_text", "path": "", "query": it} for it in ("Quibble", "int draft_")),
        {"action": "find_symbol", "name": "draft_parse"},
        *map(read, ["src/tests/data/customer.txt", "fuzz/api.json", "src/tests/data/sample.txt"]),
    ]
    with ScriptedModel(prying) as model:
        job = run(source, tmp_path / "out", "--fuzz-time=1", "--report-only", env=model.env)
    assert "draft_parse(" in (job.out / "fuzz/fuzz_operations.c").read_text()
    assert holding(SECRET, job.out / "fuzz/out"), job.text
    codes = [text.split(":")[0] for text in model.heard[1:8]]
    assert codes == ["OK", "OK", "OK", "NOT_FOUND", "DENIED", "NOT_FOUND", "OK"]
    assert "src/tally.c" in model.heard[1] and "customer" not in model.heard[1]
    assert list(job.out.glob("fuzz/*.calls")) and ".calls" not in model.heard[1]
    assert "public,sample" in told(model)
    assert not any(it in told(model) for it in (SECRET.decode(), "draft.", "draft_parse("))

    said = exported(job.out, tmp_path / "first")
    assert holding(b"draft_parse", tmp_path / "first") == []
    recipe = json.loads((tmp_path / "first/fuzz/recipe.json").read_text())
    assert [it["source"] for it in recipe["fuzzers"]] == ["../src/fuzz/own.c"]
    assert "\n  fuzz_operations\n" in said and "So are the seeds" in said

    git(source, "add", *NEW_CODE)
    assert export(job.out, "oss-fuzz", tmp_path / "second", "--operations").status == 0
    assert {"fuzz/literals.dict", "tally/draft.c"} < set(holding(SECRET, tmp_path / "second"))
    assert (tmp_path / "second/fuzz/fuzz_operations.c").exists()


def test_a_compilers_quote_of_new_code_does_not_reach_the_model(tmp_path):
    broken = {"draft.h": "int draft = Quibblesworth;\n", "tally.c": SOURCE + '#include "draft.h"\n'}
    source = checkout(tmp_path / "tally", PLAIN, broken)
    with ScriptedModel([check("build"), check("build"), GIVE_UP]) as model:
        job = run(source, tmp_path / "out", env=model.env)
    assert job.status == 3 and SECRET.decode() in job.text
    assert "[withheld" in model.heard[0] and "[withheld" in model.heard[2]
    assert SECRET.decode() not in told(model)


def test_a_released_folder_has_no_record_and_leaks_nothing(tmp_path):
    source = checkout(tmp_path / "tally", TRACKED, PRIVATE)
    out = tmp_path / "out"
    command = [release(FORMATS[1]).sherpa, "run", source, "--out", out, "--fuzz-time=1"]
    subprocess.run(command, env=environment(), capture_output=True, check=True)
    assert holding(SECRET, out / "fuzz/corpus")
    (source / "tally.c").write_text("/* Edited since. */\n")
    for name in (".env", "tests/data/customer.txt"):
        (out / "src" / name).unlink()

    assert "\n  tests/data/customer.txt\n" in exported(out, tmp_path / "first")
    assert set(contents(tmp_path / "first/tally")) == set(TRACKED)
    shutil.rmtree(source)
    assert "its checkout cannot be asked" in exported(out, tmp_path / "second")
    assert holding(b"tally_parse(", tmp_path / "second/fuzz")


def test_safe_fix_shows_the_model_only_what_git_tracks(tmp_path):
    script = "import draft\n"
    draft = 'raise ValueError(len("Quibblesworth"))\n'
    project = checkout(tmp_path, {"shop.py": script, ".gitignore": "ignored.txt\n*.pyc\n"}, PRIVATE)
    write_tree(project, {"draft.py": draft})
    actions = [
        {"action": "list_files", "path": ""},
        {"action": "search_text", "path": "", "query": "Quibble"},
        read("tests/data/ignored.txt"),
        patch("draft.py", "raise", "print"),
        check("test"),
        check("test"),
    ]
    with ScriptedModel(actions) as model:
        settings = {
            "llm": {"base_url": model.url, "model": "local"},
            "checks": {"test": {"argv": ["python3", "shop.py"]}},
        }
        write_tree(project, {"fix.yaml": json.dumps(settings)})
        command = [BUILD / "bin/safe-fix", "run", "--config", project / "fix.yaml", "--task=Mend."]
        variables = environment(DBUS_SESSION_BUS_ADDRESS="disabled:")
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
    codes = [json.loads(line)["code"] for line in done.stderr.splitlines()]
    assert codes[:6] == ["OK", "OK", "DENIED", "DENIED", "CHECK_FAILED", "CHECK_FAILED"]
    assert "shop.py" in model.heard[1] and "draft.py" not in model.heard[1]
    assert "ValueError: 13" in told(model) and SECRET.decode() not in told(model)
    assert "draft.py" in json.loads(done.stdout)["withheld"]


def test_the_api_names_what_the_consoles_bundle_leaves_out(cluster, tmp_path):
    source = checkout(tmp_path / "tally", {"tally.c": "#error unfinished\n"}, PRIVATE)
    api = cluster.api()
    cluster.start("sherpa-builder")
    task = api.submit({"code_url": str(source)})
    files = f"/api/task/{api.task(task)['children'][0]['job_id']}/files/src"
    wait_for(lambda: api.call("GET", f"{files}/tally.c").status == 200, "the source")
    assert api.get(files)["withheld"] == [f"src/{name}" for name in sorted(PRIVATE)]
