package sherpa;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.objectweb.asm.Type;

/** What a library says of itself, in Javadoc and in the pages at its root. */
final class Manual {
  /** A declaration's comment, which may be empty, and its line. */
  record Note(String comment, int line) {}

  private static final Note NONE = new Note("", 0);
  private static final int MAX_PAGE_BYTES = 2 << 20;
  private static final Pattern PAGE =
      Pattern.compile("(?i)(?!change|release|history).*\\.(md|adoc|rst)|readme.*");
  private static final Pattern EXCEPTION = Pattern.compile("\\b[A-Z]\\w*(Exception|Error)\\b");

  /** No harness passes null, so a promise about null arguments excuses nothing. */
  private static final Pattern OF_NULL_ARGUMENT =
      Pattern.compile("NullPointerException\\}?[^@.]*(\\{@\\w+ )?\\bnull\\b");

  private final Map<String, Note> notes = new HashMap<>();
  private final Map<String, Integer> mentions = new HashMap<>();

  Manual(List<String> sources, Path root) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StandardJavaFileManager files = compiler.getStandardFileManager(d -> {}, null, null);
    JavacTask task =
        (JavacTask)
            compiler.getTask(
                null,
                files,
                diagnostic -> {},
                List.of("-proc:none"),
                null,
                files.getJavaFileObjectsFromStrings(sources));
    for (CompilationUnitTree unit : task.parse()) {
      String prefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
      new Scanner(Trees.instance(task), unit).scan(unit, prefix);
    }
    try (Stream<Path> pages = Files.list(root)) {
      for (Path page : pages.toList()) {
        countMentions(page);
      }
    }
  }

  private final class Scanner extends TreePathScanner<Void, String> {
    private final Trees trees;
    private final CompilationUnitTree unit;

    Scanner(Trees trees, CompilationUnitTree unit) {
      this.trees = trees;
      this.unit = unit;
    }

    @Override
    public Void visitClass(ClassTree type, String prefix) {
      note(prefix + type.getSimpleName());
      return super.visitClass(type, prefix + type.getSimpleName() + ".");
    }

    /** Overloads differ in the types of their parameters, or failing that in their names. */
    @Override
    public Void visitMethod(MethodTree method, String prefix) {
      List<String> types =
          method.getParameters().stream()
              .map(it -> it.getType().toString().replaceAll("@\\w+ |<.*>|\\w+\\.(?!\\.)", ""))
              .map(it -> it.replace("...", "[]"))
              .toList();
      note(prefix + method.getName() + types);
      note(
          prefix
              + method.getName()
              + method.getParameters().stream().map(it -> it.getName()).toList());
      return null;
    }

    private void note(String key) {
      String comment = trees.getDocComment(getCurrentPath());
      long start = trees.getSourcePositions().getStartPosition(unit, getCurrentPath().getLeaf());
      int line = (int) unit.getLineMap().getLineNumber(start);
      notes.putIfAbsent(key, new Note(comment == null ? "" : comment.strip(), line));
    }
  }

  private void countMentions(Path page) throws IOException {
    if (Files.isRegularFile(page, LinkOption.NOFOLLOW_LINKS)
        && PAGE.matcher(page.getFileName().toString()).matches()
        && Files.size(page) <= MAX_PAGE_BYTES) {
      String text = new String(Files.readAllBytes(page), StandardCharsets.UTF_8);
      Matcher word = Pattern.compile("\\w++\\(?").matcher(text);
      word.results().forEach(it -> mentions.merge(it.group(), 1, Integer::sum));
    }
  }

  Note of(Routine routine) {
    String name = Library.sourceName(routine.owner.name) + "." + routine.method.name;
    List<String> types =
        Stream.of(Type.getArgumentTypes(routine.method.desc))
            .map(type -> Library.simpleName(type.getClassName()))
            .toList();
    List<String> names =
        Stream.iterate(0, i -> i + 1).limit(types.size()).map(routine::parameterName).toList();
    return notes.getOrDefault(name + types, notes.getOrDefault(name + names, NONE));
  }

  Note ofClass(String internalName) {
    return notes.getOrDefault(Library.sourceName(internalName), NONE);
  }

  /** How often the pages call a method of this name, if they name its class too. */
  int examples(String className, String method) {
    boolean isNamed = mentions.containsKey(className) || mentions.containsKey(className + "(");
    return isNamed ? mentions.getOrDefault(method + "(", 0) : 0;
  }

  /** The simple names of the exceptions that a comment speaks of, in a tag or in its prose. */
  static Set<String> exceptionsIn(String comment) {
    Set<String> names = new LinkedHashSet<>();
    String telling = OF_NULL_ARGUMENT.matcher(comment).replaceAll("");
    EXCEPTION.matcher(telling).results().forEach(it -> names.add(it.group()));
    return names;
  }
}
