"""Java jobs from end to end, with every download from a mirror of the tests' own."""

import json
import subprocess
import zipfile

import pytest
from rigs import maven, planted
from rigs.findings import bugs, move, reproduce
from rigs.model import FINISH, ScriptedModel, check, patch
from rigs.sherpa import commit_all, git, require, run, sherpa, write_tree

CLASS = "package org.example; public class A { public static void parse(String text) {} }"
MAIN = "src/main/java/org/example/"


def pom(content):
    names = "<groupId>org.example</groupId><artifactId>it</artifactId><version>7.1</version>"
    return f"<project><modelVersion>4.0.0</modelVersion>{names}{content}</project>"


def dependency(coordinates):
    names = zip(("groupId", "artifactId", "version"), coordinates.split(":"))
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in names)


@pytest.fixture(scope="module")
def mirror():
    require(not maven.obstacle(), maven.obstacle())
    with maven.Mirror(maven.stock()) as running:
        yield running


@pytest.fixture(scope="module")
def settings(mirror, tmp_path_factory):
    cache = {"SHERPA_CACHE_DIR": str(tmp_path_factory.mktemp("cache")), "SHERPA_CACHE_MB": "2048"}
    return {**cache, "SHERPA_MAVEN_SETTINGS": mirror.settings}


def jar_of(folder, files):
    write_tree(folder, files)
    subprocess.run(["javac", "-proc:none", *folder.rglob("*.java")], check=True)
    subprocess.run(["jar", "cf", folder.with_suffix(".jar"), "-C", folder, "."], check=True)
    return folder.with_suffix(".jar").read_bytes()


def run_junit(out, findings, scratch):
    """Compiles the findings' tests with the harnesses, runs them with no -ea, and gives the log."""
    jars = f"{out}/fuzz/out/lib-library.jar:{out}/fuzz/out/jars/*"
    tests = [next((out / it["dir"]).glob("*Test.java")) for it in findings]
    flags = ["-proc:none", "-d", scratch, "-cp", jars, "-sourcepath", out / "fuzz"]
    subprocess.run(["javac", *flags, *tests], check=True)
    launcher = [
        "org.junit.platform.console.ConsoleLauncher",
        "execute",
        f"--scan-classpath={scratch}",
    ]
    command = ["java", "-cp", f"{scratch}:{jars}", *launcher]
    return subprocess.run(command, capture_output=True, text=True, cwd=scratch).stdout


def test_planted_bugs_are_found_once_and_their_reproducers_fail(tmp_path, settings):
    source = planted.write("notes", tmp_path / "notes")
    seeds = ["a=1", "[s]\na=1\na+=2", "[AB]\n[AB]\n[C]\n[C]\na=1\nb=2"]
    # Whichever of these the fuzzer is on when it turns the option on, the assertion fails.
    seeds += [f"[S]\n[S]{rest}" for rest in ("", "\n[s\\]", "\nk+=1")]
    write_tree(source, {f"samples/{n}.ini": seed for n, seed in enumerate(seeds)})
    job = run(source, tmp_path / "out", "--report-only", runs=20_000, env=settings)
    assert job.status == 1, job.text
    once, others = planted.score("notes", job.summary["findings"])
    assert (once, others) == ([bug.name for bug in planted.JAVA["notes"]], [])

    cast = next(it for it in bugs(job) if it["kind"] == "bad-cast")
    assert (
        "(List<String>) earlier"
        in (source / cast["file"]).read_text().split("\n")[cast["line"] - 1]
    )
    sarif = json.loads((job.out / "findings.sarif").read_text())
    assert len(sarif["runs"][0]["results"]) == 4
    assert json.loads((job.out / "fuzz/targets.json").read_text())[0]["lang"] == "java"
    programs = {it["kind"]: (job.out / it["program"]).read_text() for it in bugs(job)}
    assert "import org.example.notes.Notes;" in programs["assertion-failure"]
    assert "builder.foldCase(true);" in programs["assertion-failure"]
    assert 'reader.parse("=");' in programs["null-dereference"]
    assert "section.title();" in programs["index-out-of-bounds"]
    assert max(len(text.splitlines()) for text in programs.values()) <= 25
    assert (job.out / "Repro.java").read_text() in programs.values()
    null = next(it for it in bugs(job) if it["kind"] == "null-dereference")
    assert (job.out / null["dir"] / "document").read_text() == "="
    assert 'reader.parse("=");' in next((job.out / null["dir"]).glob("*Test.java")).read_text()
    assert " 4 tests failed" in run_junit(job.out, bugs(job), tmp_path / "junit")

    moved = move(job.out, tmp_path / "moved")
    assertion = next(it for it in bugs(job) if it["kind"] == "assertion-failure")
    script = moved / assertion["dir"] / "reproduce.py"
    assert reproduce(script, "--no-build").returncode == 1
    planted.write_twin("notes", moved / "src")
    replayed = reproduce(script)
    assert replayed.returncode == 0, replayed.stderr


def test_a_change_that_adds_a_method_fails_only_for_its_own_bug(tmp_path, settings):
    first, last = (
        f"public static int {name}(String text) {{\nint[] kinds = new int[2];\n"
        f"for (char letter : text.toCharArray()) if (letter > {low}) kinds[letter]++;\n"
        "return kinds[0];\n}"
        for name, low in (("parseFirst", 1), ("parseLast", 2))
    )
    source, name = tmp_path / "edge", f"{MAIN}Edge.java"
    for methods in (first, f"{first}\n{last}"):
        text = f"package org.example;\npublic class Edge {{\n{methods}\n}}\n"
        tip = commit_all(write_tree(source, {"pom.xml": pom(""), name: text}))
    flags = ["--report-only", "--base=HEAD~1"]
    job = run(source, tmp_path / "out", *flags, runs=1000, env=settings)
    assert job.status == 1, job.text
    origins = {it["function"]: it["introduced_by"] for it in job.summary["findings"]}
    assert origins == {"org.example.Edge.parseFirst": "", "org.example.Edge.parseLast": tip}
    verified = sherpa("verify", job.out, env=settings)
    assert verified.status == 1 and verified.stdout.count("still there") == 2, verified.text


def test_round_trips_of_a_printer_and_a_decoder_fail(tmp_path, settings):
    source = planted.write("tally", tmp_path / "tally")
    flags = ["--report-only", "--detect=round-trip"]
    job = run(
        source,
        tmp_path / "out",
        *flags,
        "--target=parse",
        "--target=encode",
        runs=500,
        env=settings,
    )
    assert job.status == 1, job.text
    once, others = planted.score("tally", job.summary["findings"], ("bug", "possible"))
    assert (once, others) == (["zero_vanishes", "high_repeat"], [])
    encoding, printing = sorted(bugs(job), key=lambda it: it["function"])
    assert "first = Tally.parse(input).toString();" in (job.out / printing["program"]).read_text()
    assert "second = Tally.decode(first);" in (job.out / encoding["program"]).read_text()
    assert reproduce(job.out / printing["dir"] / "reproduce.py", "--no-build").returncode == 1


SHELF = """\
package org.example;

import java.io.*;
import java.util.*;

public final class Shelf implements Iterable<Shelf.Book> {
  public static final class Book {
    private String title;

    /** The letter after any star. */
    public char letter() {
      return title.startsWith("*") ? title.charAt(1) : ' ';
    }
  }

  public interface Log {
    void accept(String line);
  }

  /** It has to be opened first. */
  public static final class Scanner {
    private Map<String, String> known;

    /** Reads a label. */
    public int parse(String text) {
      return known.size() + text.length();
    }
  }

  private final List<Book> books = new ArrayList<>();

  private Shelf() {}

  /** Reads a title from each line. */
  public static Shelf parse(Reader text, Log log) throws IOException {
    Shelf shelf = new Shelf();
    BufferedReader lines = new BufferedReader(text);
    for (String line; (line = lines.readLine()) != null; log.accept(line)) {
      shelf.books.add(new Book());
      shelf.books.get(shelf.books.size() - 1).title = line;
    }
    return shelf;
  }

  public Iterator<Book> iterator() {
    return books.iterator();
  }

  public int width(int columns) {
    return (1 + books.size()) / columns;
  }

  public int height(int rows) {
    return (1 + books.size()) / rows;
  }
}
"""


def test_a_guess_makes_a_finding_possible_and_a_constraint_settles_one(tmp_path, settings):
    files = {
        f"{MAIN}Shelf.java": SHELF,
        ".sherpa.yaml": "constraints: [{operation: Shelf_width, argument: columns, rule: allowed}]",
        "src/test/resources/titles.txt": "Emma\n*Ulysses\n",
        "src/test/java/org/example/ShelfTest.java": "class ShelfTest { void reads() {"
        ' Shelf.parse(new StringReader("Walden\\n*"), line -> {}); } }',
    }
    source = write_tree(tmp_path / "shelf", files)
    job = run(source, tmp_path / "out", "--report-only", runs=2000, env=settings)
    found = {it["function"].removeprefix("org.example."): it for it in job.summary["findings"]}
    assert {name: it["verdict"] for name, it in found.items()} == {
        "Shelf.Book.letter": "bug",
        "Shelf.width": "bug",
        "Shelf.Scanner.parse": "possible",
    }, job.text
    assert "matches no" not in job.text
    seeds = b"".join(path.read_bytes() for path in job.out.glob("fuzz/corpus/*/[!.]*"))
    assert b"Emma\n*Ulysses\n" in seeds and b"Walden\n*" in seeds
    unset = found["Shelf.Scanner.parse"]
    assert "with no other call first" in unset["assumption"]
    assert unset["if_true"] == "{operation: Scanner_parse, rule: allowed}"
    programs = {name: (job.out / it["program"]).read_text() for name, it in found.items()}
    assert 'Shelf.parse(new StringReader("*"), (x1) -> {});' in programs["Shelf.Book.letter"]
    assert "(Shelf.Book) iterator.next();" in programs["Shelf.Book.letter"]
    assert "shelf.width(0);" in programs["Shelf.width"]
    assert '.parse("");' in programs["Shelf.Scanner.parse"]


def test_a_real_library_is_covered(tmp_path, mirror, settings):
    with zipfile.ZipFile(mirror.folder / maven.path_of(maven.REAL_LIBRARY)) as jar:
        jar.extractall(tmp_path / "library")
    job = run(tmp_path / "library", tmp_path / "out", runs=3000, env=settings)
    assert job.status in (0, 1), job.text
    branches = job.summary["coverage"]["branches"]
    assert branches["covered"] >= 0.15 * branches["total"] > 0
    assert (
        "#####" in (job.out / "coverage/annotated/com/eclipsesource/json/Json.java.txt").read_text()
    )


SPLITTER = """\
package org.example;

public final class Splitter {
  /** @throws NumberFormatException if the value is no number */
  public static int value(String text) {
    if (text.startsWith("#")) {
      return Integer.parseInt(text.substring(1));
    }
    if (!text.startsWith("=")) {
      return Version.TEXT.length() + Stamp.LENGTH;
    }
    return text.charAt(1);
  }
}
"""
FUZZ_TEST = """\
package org.example;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.code_intelligence.jazzer.junit.FuzzTest;

class SplitterFuzzTest {
  @FuzzTest
  void splits(FuzzedDataProvider data) {
    Splitter.value(data.consumeRemainingAsString());
  }
}
"""
UNIT_TEST = """\
package org.example;

class SplitterTest {
  @org.junit.jupiter.api.Test
  void readsALetter() {
    org.junit.jupiter.api.Assertions.assertEquals('x', Splitter.value("=x"));
  }
}
"""
# It writes a class, and tries the test's own mirror to see whether it has a network.
PROCESSOR = """\
import javax.annotation.processing.*;

@SupportedAnnotationTypes("*")
public class Stamper extends AbstractProcessor {
  private boolean done;

  public boolean process(java.util.Set<? extends javax.lang.model.element.TypeElement> types,
      RoundEnvironment round) {
    if (done) return false;
    done = true;
    Filer filer = processingEnv.getFiler();
    try (java.io.Writer file = filer.createSourceFile("org.example.Stamp").openWriter()) {
      file.write("package org.example; class Stamp { static final int LENGTH = 1; }");
      new java.net.URL("%s/from-the-processor").openStream();
    } catch (java.io.IOException offline) {
    }
    return false;
  }
}
"""


def test_a_maven_project_goes_from_generated_sources_to_a_checked_patch(tmp_path, mirror, settings):
    service = {"META-INF/services/javax.annotation.processing.Processor": "Stamper"}
    processor = jar_of(tmp_path / "stamper", {"Stamper.java": PROCESSOR % mirror.url, **service})
    mirror.offer("org.example:stamper:2", jar=processor)
    mirror.offer("org.example:parent:1", "<properties><stamper>2</stamper></properties>")
    goal = (
        "<executions><execution><goals><goal>filter-sources</goal></goals></execution></executions>"
    )
    files = {
        "pom.xml": pom(f"""<parent>{dependency("org.example:parent:1")}</parent>
            <dependencies><dependency>{dependency("org.example:stamper:${stamper}")}</dependency>
            </dependencies><build><plugins><plugin>{dependency(maven.PLUGIN)}{goal}</plugin>
            <plugin>{dependency("org.example:unwanted:1")}<extensions>true</extensions></plugin>
            </plugins></build>"""),
        ".mvn/extensions.xml": f"<extensions><extension>{dependency('org.example:unwanted:1')}"
        "</extension></extensions>",
        "src/main/java-templates/org/example/Version.java": "package org.example;\n"
        'class Version { static final String TEXT = "${project.version}"; }',
        f"{MAIN}Splitter.java": SPLITTER,
        "src/test/java/org/example/SplitterFuzzTest.java": FUZZ_TEST,
        "src/test/java/org/example/SplitterTest.java": UNIT_TEST,
    }
    source = write_tree(tmp_path / "splitter", files)
    seeds = write_tree(tmp_path / "seeds", {"sound": "=x", "documented": "#x", "bug": "="})
    path, old = f"src/{MAIN}Splitter.java", "    return text.charAt(1);"
    catching = f"try {{ {old} }} catch (IndexOutOfBoundsException e) {{ return 0; }}"
    script = [
        patch(path, old, catching),
        patch(path, old, "    return text.length() < 2 ? 0 : text.charAt(1);"),
    ]
    script += [check("refuzz"), FINISH]

    def answer(request):
        is_patching = "Fuzzing found a bug" in request.texts[0]
        return script.pop(0) if is_patching and script else {**FINISH, "success": False}

    with ScriptedModel(answer) as model:
        env = {**settings, **model.env, "SHERPA_REFUZZ_SEC": "2"}
        flags = ["--harnesses=existing", "--fuzz-time=5", "--corpus", seeds]
        job = run(source, tmp_path / "out", *flags, env=env)
    assert job.status == 1, job.text
    assert not [it for it in mirror.requests if "unwanted" in it or "from-the-processor" in it]

    documented = next(it for it in job.summary["findings"] if it["kind"] == "uncaught-exception")
    assert documented["verdict"] == "harness_error" and "documents" in documented["reason"]
    (bug,) = bugs(job)
    assert (bug["function"], bug["fuzzer"]) == (
        "org.example.Splitter.value",
        "SplitterFuzzTest_splits",
    )
    assert any("catch or excuse" in text for text in model.heard)
    assert any(f"{path}:" in text and ". Lines 1 to" in text for text in model.heard)
    assert [it["result"] for it in bug["patch"]["checks"]] == ["passed"] * 5, job.text
    git(source, "apply", job.out / bug["patch"]["path"])
    assert "text.length() < 2" in (source / MAIN / "Splitter.java").read_text()


LEVEL = "<properties><maven.compiler.release>99</maven.compiler.release></properties>"
ABSENT = "dependencies { implementation 'org.example:absent:1' }"


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"build.gradle": ABSENT}, "org.example:absent"),
        ({"pom.xml": pom(LEVEL)}, "asks for Java 99, and the JDK is only"),
        ({"build.gradle": "plugins { id 'com.android.library' }"}, "is an Android project"),
        ({"pom.xml": pom(""), "src/main/kotlin/B.kt": "class B\n" * 11}, "is written in Kotlin"),
    ],
    ids=["dependency", "level", "android", "kotlin"],
)
def test_what_cannot_be_built_gets_its_cause(tmp_path, settings, files, cause):
    source = write_tree(tmp_path / "library", {f"{MAIN}A.java": CLASS, **files})
    job = run(source, tmp_path / "out", "--time=120", env=settings)
    assert job.status == 3
    assert cause in job.summary["message"]
