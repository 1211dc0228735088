"""A stranger's POM reaches no host of its own, and nobody is told to run it unsandboxed."""

import json
import re
import shlex

from rigs import maven
from rigs.libraries import FAULTY_SOURCE, HARNESS, HEADER
from rigs.sherpa import require, run, sherpa, write_tree
from sherpa_build.java.maven import Resolver, Wish
from sherpa_build.java.module import Dependency

OTHER_HOST = "127.0.0.2"


def test_a_pom_cannot_move_one_of_the_users_maven_repositories(tmp_path):
    """The POM gives the id of the user's repository another address, and imports from there."""
    require(not maven.obstacle(), maven.obstacle())
    central, ours = maven.Mirror(maven.stock()), maven.Mirror(tmp_path / "ours")
    with central, ours, maven.Mirror(tmp_path / "other", OTHER_HOST) as other:
        entry = "<repositories><repository><id>ours</id><url>{}</url></repository></repositories>"
        bill = "<groupId>g</groupId><artifactId>bill</artifactId><version>1</version>"
        imports = f"<dependency>{bill}<type>pom</type><scope>import</scope></dependency>"
        managed = (
            f"<dependencyManagement><dependencies>{imports}</dependencies></dependencyManagement>"
        )
        central.offer("g:lure:1", entry.format(other.url) + managed, b"jar")
        ours.offer("g:bill:1")
        profile = f"<profiles><profile><id>p</id>{entry.format(ours.url)}</profile></profiles>"
        active = "<activeProfiles><activeProfile>p</activeProfile></activeProfiles>"
        settings = central.settings.replace("</settings>", f"{profile}{active}</settings>")
        resolver = Resolver(maven.yard_in(tmp_path), tmp_path / "repository", settings.encode())
        answer = resolver.resolve({"it": Wish([Dependency.parse("g:lure:1")])})
    assert other.requests == []
    assert [jar.name for jar in answer.jars["it"]] == ["lure-1.jar"]


def test_every_report_recommends_the_sandboxed_command(tmp_path):
    files = {"tally.h": HEADER, "tally.c": FAULTY_SOURCE, "fuzz/own.c": HARNESS}
    source = write_tree(tmp_path / "lib", {**files, "fuzz/corpus/crashes": "!crash"})
    flags = ["--fuzz-time=1", "--report-only", "--harnesses=existing"]
    job = run(source, tmp_path / "my results", *flags)
    assert job.status == 1, job.text
    finding = job.summary["findings"][0]["dir"]

    sarif = json.loads((job.out / "findings.sarif").read_text())
    texts = [sarif["runs"][0]["results"][0]["message"]["text"]]
    texts += [(job.out / name).read_text() for name in ("run_summary.md", "report.html")]
    assert all(f"sherpa reproduce {finding}" in text for text in texts)
    pages = [(job.out / finding / it).read_text() for it in ("crash_info.md", "crash_analysis.md")]
    assert all("`sherpa reproduce .`" in page for page in pages)
    assert not any("reproduce.py" in text for text in [job.text, *texts, *pages])

    closing = shlex.split(re.search(r"see it crash: sherpa (.*)", job.text)[1])
    assert sherpa(*closing).status == 1
    assert sherpa("reproduce", ".", cwd=job.out / finding).status == 1
