"""What build.py makes of Maven's and Gradle's files. No tool runs here."""

import pytest
from rigs import maven
from rigs.sherpa import require, write_tree
from sherpa_build.java import project, supplies
from sherpa_build.java.maven import Resolver, confining_settings, environment
from sherpa_build.java.module import Dependency
from sherpa_build.java.pom import parse, suits_jdk
from sherpa_build.recipe import BuildError

CLASS = "package org.example; public class A {}"
AS_SAVED = pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")], ids=["clean", "windows"]
)


def describe(folder, files, poms=None):
    require(not maven.obstacle(), maven.obstacle())
    top = write_tree(folder / "src", files)
    return project.describe(maven.yard_in(folder), top, lambda it: poms[it.name].encode())


def wanted(described, module=0):
    wish = supplies.wish_of(described.own[module], described.built + described.others)
    versions = {it.name: it.version for it in wish.managed}
    return [f"{it.name}:{it.version or versions.get(it.name)}" for it in wish.dependencies]


def needing(*rows):
    tags = ("groupId", "artifactId", "version", "scope")
    items = ("".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, it.split(":")) if v) for it in rows)
    return (
        f"<dependencies>{''.join(f'<dependency>{it}</dependency>' for it in items)}</dependencies>"
    )


def child_of(parent, name, content=""):
    group, artifact = parent.split(":")
    names = f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>2</version>"
    head = '<?xml version="1.0"?>\n<project xmlns="http://maven.apache.org/POM/4.0.0">\n'
    return f"{head}<parent>{names}</parent>\n<artifactId>{name}</artifactId>\n{content}</project>"


@AS_SAVED
def test_maven_modules_inherit_from_parents_near_and_far(tmp_path, saved):
    far = """<project><groupId>g</groupId><artifactId>far</artifactId><version>2</version>
        <properties><text.version>1.5</text.version></properties></project>"""
    modules = "".join(f"<module>{it}</module>" for it in ("core", "extra", "core-tests", "tool"))
    top = f"""<packaging>pom</packaging><modules>{modules}</modules>
        <properties><maven.compiler.source>1.8</maven.compiler.source></properties>
        <dependencyManagement>{needing("t:text:${text.version}", "j:junit:4:test")}
        </dependencyManagement>
        <profiles>
          <profile><activation><jdk>[9,)</jdk></activation>{needing("n:new:${project.version}")}</profile>
          <profile><activation><jdk>1.8</jdk></activation>{needing("o:old:1")}</profile>
        </profiles>"""
    unpublished = "<properties><maven.deploy.skip>true</maven.deploy.skip></properties>"
    files = {
        "pom.xml": child_of("g:far", "top", top),
        "core/pom.xml": child_of("g:top", "core", needing("t:text", "j:junit")),
        "extra/pom.xml": child_of("g:top", "extra", needing("g:core:2")),
        "core-tests/pom.xml": child_of("g:top", "core-tests"),
        "tool/pom.xml": child_of("g:top", "tool", unpublished),
    }
    sources = {
        f"{it}/src/main/java/A.java": CLASS for it in ("core", "extra", "core-tests", "tool")
    }
    sources["core/src/main/java/B.java"] = CLASS
    described = describe(
        tmp_path, {k: saved(v) for k, v in files.items()} | sources, {"g:far": far}
    )
    assert [it.name for it in described.own] == ["g:core", "g:extra"]
    assert wanted(described) == ["t:text:1.5", "n:new:2"]
    assert wanted(described, 1) == ["n:new:2"]
    assert described.own[0].level == 8


@pytest.mark.parametrize(
    "condition, suits",
    [("17", True), ("1.8", False), ("!1.8", True), ("[9,17)", False), ("[11,17]", True)],
)
def test_a_profile_is_activated_by_the_jdk(condition, suits):
    assert suits_jdk(condition, 17) == suits


@AS_SAVED
def test_gradle_gives_literals_variables_and_the_catalogue(tmp_path, saved):
    files = {
        "settings.gradle.kts": """include("core",\n  ":app")
            project(":app").projectDir = file("$rootDir/mobile")""",
        "gradle.properties": "slowVersion = 3.1\n",
        "gradle/libs.versions.toml": """[versions]\nkit = "4"\n[libraries]
            kit-core = { module = "k:core", version.ref = "kit" }
            kit-io = { group = "k", name = "io", version = { strictly = "5" } }
            short = "s:short:6"\n[bundles]\nall = ["kit-io", "short"]""",
        "core/build.gradle.kts": """val fast = "2.0"
            java { sourceCompatibility = JavaVersion.VERSION_11 }
            dependencies {
                api("a:plain:1") // implementation("c:comment:1")
                implementation("a:fast:$fast")
                compileOnly(group = "a", name = "slow",
                            version = "${slowVersion}")
                api(group = "com.android.support", name = "notes", version = fast)
                api("a:sum:" + slowVersion)
                implementation(libs.kit.core)
                implementation(libs.bundles.all)
                testImplementation("j:junit:4")
            }""",
        "mobile/build.gradle": "plugins { id 'com.android.application' }",
    }
    sources = {"core/src/main/java/A.java": CLASS * 2, "mobile/src/main/java/A.java": CLASS}
    described = describe(tmp_path, {k: saved(v) for k, v in files.items()} | sources)
    expected = "a:plain:1 a:fast:2.0 a:slow:3.1 com.android.support:notes:2.0 a:sum:3.1"
    expected += " k:core:4 k:io:5 s:short:6"
    assert wanted(described) == expected.split()
    assert described.own[0].level == 11
    assert [bool(project.obstacle(it, 17)) for it in described.own] == [False, True]


def test_a_plain_folder_leaves_out_its_tests_but_not_a_package_called_example(tmp_path):
    files = {
        "org/example/A.java": CLASS,
        "examples/org/example/Demo.java": CLASS,
        "org/example/ATest.java": "package org.example;\nimport org.junit.Test;",
    }
    module = describe(tmp_path, files).own[0]
    sources = project.sources_of(maven.yard_in(tmp_path), module, tmp_path / "src")
    assert [it.name for it in sources] == ["A.java"]


def test_a_build_file_that_is_a_link_to_elsewhere_is_not_read(tmp_path):
    write_tree(tmp_path, {"secret": "version = hidden", "src/src/main/java/A.java": CLASS})
    (tmp_path / "src/gradle.properties").symlink_to(tmp_path / "secret")
    described = describe(tmp_path, {"build.gradle": 'dependencies { api "a:b:$version" }'})
    assert wanted(described) == ["a:b:$version"]
    assert not Dependency.parse("a:b:$version").is_literal


def test_a_broken_pom_is_named(tmp_path):
    with pytest.raises(BuildError, match="pom.xml is no valid build file.*line 1"):
        describe(tmp_path, {"pom.xml": "<project>", "src/main/java/A.java": CLASS})


def test_maven_may_ask_only_the_users_repositories_and_gets_the_proxy():
    require(not maven.obstacle(), maven.obstacle())
    profile = "<profile><id>{0}</id><repositories><repository><id>{0}</id></repository>"
    profiles = "".join(profile.format(it) + "</repositories></profile>" for it in ("ours", "idle"))
    active = "<activeProfiles><activeProfile>ours</activeProfile></activeProfiles>"
    own = parse(f"<settings><profiles>{profiles}</profiles>{active}</settings>", "")
    variables = {"https_proxy": "http://me:p%40ss@proxy.test:3128", "no_proxy": ".a.test, b.test"}
    settings = confining_settings(own, variables)
    assert settings.findtext("mirrors/mirror/mirrorOf") == "*,!central,!ours"
    proxy = {it.tag: it.text for it in settings.find("proxies/proxy")}
    assert (proxy["host"], proxy["port"], proxy["password"]) == ("proxy.test", "3128", "p@ss")
    assert proxy["nonProxyHosts"] == "*.a.test|*b.test"


def test_maven_sees_no_password_in_its_variables(tmp_path, monkeypatch):
    require(not maven.obstacle(), maven.obstacle())
    for name in ("MAVEN_SETTINGS_XML", "https_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, "hunter2")
    variables = environment(maven.yard_in(tmp_path))
    assert "PATH" in variables and "hunter2" not in variables.values()


def test_a_download_follows_no_link_that_a_build_has_left(tmp_path):
    require(not maven.obstacle(), maven.obstacle())
    write_tree(
        tmp_path / "src", {"pom.xml": child_of("g:far", "top"), "src/main/java/A.java": CLASS}
    )
    far = "<project><properties><maven.compiler.release>99</maven.compiler.release></properties>"
    write_tree(tmp_path / "maven", {"g/far/2/far-2.pom": far + "</project>"})
    yard = maven.yard_in(tmp_path)
    kept = yard.jars / "poms/g/far/2/far-2.pom"
    kept.parent.mkdir(parents=True)
    kept.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(BuildError, match="asks for Java 99"):
        supplies.fetch(Resolver(yard, tmp_path / "maven"), "never")
    assert kept.is_file() and not (tmp_path / "elsewhere").exists()
