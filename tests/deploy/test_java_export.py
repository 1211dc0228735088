"""An exported Java project. It builds three times, so it is too slow for `make test`."""

import shutil

import yaml
from rigs import maven, ossfuzz, planted
from rigs.ossfuzz import assert_all_fuzz, export
from rigs.sherpa import require, run, write_tree


def test_a_java_library_runs_with_the_jazzer_of_oss_fuzz_or_with_its_own(tmp_path):
    require(not maven.obstacle(), maven.obstacle())
    source, project = planted.write_twin("notes", tmp_path / "notes"), tmp_path / "project"
    with maven.Mirror(maven.stock()) as mirror:
        settings = {"SHERPA_MAVEN_SETTINGS": mirror.settings}
        job = run(source, tmp_path / "job", "--fuzz-time=1", "--jobs=1", env=settings)
        assert job.status == 0, job.text
        assert "holds a copy of the source" in export(job.out, "oss-fuzz", project).text
        shutil.rmtree(job.out)
        shutil.rmtree(source)
        assert yaml.safe_load((project / "project.yaml").read_text())["language"] == "jvm"

        def build(name):
            home = write_tree(tmp_path / "home", {".m2/settings.xml": mirror.settings})
            more = {"HOME": home, "MAVEN_OPTS": f"-Duser.home={home}"}
            return ossfuzz.build(project / "Dockerfile", project, tmp_path / name, **more)

        alone = build("alone")
        assert "through the driver" not in assert_all_fuzz(alone)

        given = write_tree(tmp_path / "given/out", {"jazzer_driver": ossfuzz.DRIVER})
        (given / "jazzer_driver").chmod(0o755)
        shutil.copy(next(alone.glob("lib-jazzer-0*")), given / "jazzer_agent_deploy.jar")
        shutil.copy(next(alone.glob("lib-jazzer-api*")), given / "jazzer_junit.jar")
        assert "through the driver" in assert_all_fuzz(build("given"))
