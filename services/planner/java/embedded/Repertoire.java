package harness;

import harness.Operation.Argument;
import harness.Operation.Kind;
import harness.Operation.Role;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The operations of a library. A harness extends this, and lists them in its constructor. */
public abstract class Repertoire {
  final List<Operation> all = new ArrayList<>();
  final List<Operation> readers = new ArrayList<>();
  final List<String> phrases = new ArrayList<>(List.of("a"));
  private final Map<Class<?>, List<Operation>> methods = new HashMap<>();
  private final Map<Class<?>, List<Operation>> options = new HashMap<>();
  private final Map<Class<?>, List<Operation>> makers = new HashMap<>();

  /** Runs one input, and throws what is a bug. */
  public final void run(byte[] input) {
    Program program = new Program(input);
    // A fault that took doubtful calls may not need them.
    if (new Run(this, program, false).play()) {
      new Run(this, program, true).play();
    }
  }

  protected final void phrases(String... texts) {
    phrases.addAll(Arrays.asList(texts));
  }

  /** Each is "OPERATION ARGUMENT RULE", as a row of `constraints` in .sherpa.yaml has them. */
  protected static void rules(String... rules) {
    Rules.add(rules);
  }

  /** The first readers are tried most often. A constructor's name is "new". */
  protected final Operation reads(Class<?> owner, String name, Argument... arguments) {
    return add(new Operation(Kind.READS, owner, name, arguments));
  }

  protected final Operation readsPart(Class<?> owner, String name, Argument... arguments) {
    return add(new Operation(Kind.READS_PART, owner, name, arguments));
  }

  protected final Operation uses(Class<?> owner, String name, Argument... arguments) {
    return add(new Operation(Kind.USES, owner, name, arguments));
  }

  protected final Operation configures(Class<?> owner, String name, Argument... arguments) {
    return add(new Operation(Kind.CONFIGURES, owner, name, arguments));
  }

  protected final Operation edits(Class<?> owner, String name, Argument... arguments) {
    return add(new Operation(Kind.EDITS, owner, name, arguments));
  }

  /** The document, as bytes, text or a stream. */
  protected static Argument document(Class<?> type) {
    return new Argument(Role.DOCUMENT, type);
  }

  /** A temporary file that holds the document. */
  protected static Argument file(Class<?> type) {
    return new Argument(Role.FILE, type);
  }

  /** A key, a name or a query. */
  protected static Argument text(Class<?> type) {
    return new Argument(Role.TEXT, type);
  }

  /** A regular expression or a format, which is the caller's code and so a constant. */
  protected static Argument pattern(Class<?> type) {
    return new Argument(Role.PATTERN, type);
  }

  protected static Argument output(Class<?> type) {
    return new Argument(Role.OUTPUT, type);
  }

  /** The true length of the buffer before it. */
  protected static Argument length(Class<?> type) {
    return new Argument(Role.LENGTH, type);
  }

  protected static Argument index(Class<?> type) {
    return new Argument(Role.INDEX, type);
  }

  /** A number that is kept small, since it may size an allocation or a loop. */
  protected static Argument size(Class<?> type) {
    return new Argument(Role.SIZE, type);
  }

  protected static Argument number(Class<?> type) {
    return new Argument(Role.NUMBER, type);
  }

  /** An option, an object, a collection or a callback, as its type has it. */
  protected static Argument any(Class<?> type) {
    return new Argument(Role.ANY, type);
  }

  private Operation add(Operation operation) {
    all.add(operation);
    if (operation.reads()) {
      readers.add(operation);
    }
    return operation;
  }

  List<Operation> methodsOf(Class<?> type) {
    return methods.computeIfAbsent(
        type, key -> select(it -> it.needsReceiver() && it.owner.isAssignableFrom(key)));
  }

  List<Operation> optionsOf(Class<?> type) {
    return options.computeIfAbsent(
        type, key -> select(it -> it.kind == Kind.CONFIGURES && it.owner.isAssignableFrom(key)));
  }

  /** Those that need least come first. */
  List<Operation> makersOf(Class<?> type) {
    return makers.computeIfAbsent(
        type,
        key -> {
          List<Operation> found =
              select(
                  it ->
                      key.isAssignableFrom(it.result())
                          && !(it.needsReceiver() && key.isAssignableFrom(it.owner)));
          found.sort(Comparator.comparingInt(Repertoire::needs));
          return found;
        });
  }

  private static int needs(Operation operation) {
    boolean builds = operation.owner.getSimpleName().endsWith("Builder");
    return 2 * operation.arguments.length + (operation.needsReceiver() ? (builds ? 1 : 5) : 0);
  }

  private List<Operation> select(Predicate<Operation> test) {
    return all.stream().filter(test).collect(Collectors.toList());
  }
}
