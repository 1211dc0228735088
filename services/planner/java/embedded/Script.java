package harness;

import harness.Operation.Role;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The calls of one run as statements, taken down only with HARNESS_TRACE=all.
 *
 * <p>Each is traced as it is made. After a fault they are shrunk, traced again and printed as
 * source. Without that setting the static methods do nothing.
 */
final class Script {
  static final boolean IS_ON = "all".equals(System.getenv("HARNESS_TRACE"));

  /** Of a value in the first trace, which may have hundreds of calls. */
  private static final int MAX_TRACED_BYTES = 256;

  private static volatile Script current;

  private final List<Statement> statements = new ArrayList<>();
  private final Map<Object, Term> terms = new IdentityHashMap<>();
  private final Set<byte[]> documents = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The one statement of a plain harness, or null. */
  private final Plain plain;

  private Script(Plain plain) {
    this.plain = plain;
  }

  static void say(String line) {
    System.err.println("harness: " + line);
  }

  /** A trace counts from the last time that this was said. */
  static void sayBegin() {
    say("script");
  }

  static void begin(Plain plain) {
    if (IS_ON) {
      current = new Script(plain);
      sayBegin();
    }
  }

  static byte[] document(byte[] bytes) {
    if (current != null) {
      current.documents.add(bytes);
    }
    return bytes;
  }

  /** Notes how the harness has made a value that does not say so itself. */
  static <T> T note(T value, byte[] bytes, Supplier<Term> supplier) {
    if (current != null && value != null) {
      Term term = supplier.get();
      term.bytes = bytes;
      term.isDocument = current.documents.contains(bytes);
      current.terms.putIfAbsent(value, term);
    }
    return value;
  }

  /** Makes a call of the library. */
  static Object call(Call call, Object receiver, Object[] values)
      throws ReflectiveOperationException {
    Operation operation = call.operation;
    return current == null
        ? Operation.invoke(operation.target, receiver, values)
        : current.perform(operation, operation.target, call.isDoubtful, receiver, values);
  }

  /** Makes a call of the JDK's on what the library has given. */
  static Object call(Method method, Object receiver, Object... values)
      throws ReflectiveOperationException {
    if (current == null) {
      return method.invoke(receiver, values);
    }
    Statement latest = current.statements.get(current.statements.size() - 1);
    return current.perform(latest.operation, method, latest.isDoubtful, receiver, values);
  }

  private Object perform(
      Operation operation, Executable target, boolean isDoubtful, Object receiver, Object[] values)
      throws ReflectiveOperationException {
    Statement statement = new Statement(statements.size(), operation, target, isDoubtful);
    statement.receiver = receiver == null ? null : termOf(receiver);
    Term buffer = null;
    for (int i = 0; i < values.length; i++) {
      boolean isLength = statement.isOwn() && operation.arguments[i].role == Role.LENGTH;
      statement.values.add(
          isLength && buffer != null
              ? Term.lengthOf(operation.arguments[i].type, buffer)
              : termOf(values[i]));
      buffer = Values.lengthOf(values[i]) >= 0 ? statement.values.get(i) : buffer;
    }
    statements.add(statement);
    statement.traceCall(MAX_TRACED_BYTES);
    try {
      statement.result = Operation.invoke(target, receiver, values);
    } catch (ReflectiveOperationException wrapper) {
      statement.thrown = wrapper;
      // The trace of a crash ends in its call.
      if (!Faults.isBug(Faults.unwrap(wrapper), operation.documented)) {
        statement.traceEnd();
      }
      throw wrapper;
    }
    statement.traceEnd();
    if (statement.result != null && Source.literal(statement.result) == null) {
      terms.putIfAbsent(statement.result, Term.resultOf(statement));
    }
    return statement.result;
  }

  private Term termOf(Object value) {
    return terms.containsKey(value) ? terms.get(value) : Term.of(value, this::termOf);
  }

  /** The harness is about to throw this fault. */
  static void explain(Throwable thrown) {
    Script script = current;
    current = null;
    if (script == null) {
      return;
    }
    // A second finding would end the process.
    Throwable fault = Faults.withdrawDetection(thrown);
    if (script.plain == null) {
      new Experiments(script.statements, fault).run();
    } else {
      for (Term input : script.terms.values()) {
        script.plain.print(input);
        Controls.run(input.bytes, script.plain::runControl);
      }
    }
    if (fault != thrown) {
      Faults.replaceDetection(fault);
    }
  }

  /** A call has hung, and may never give way. */
  static void explainHang() {
    Script script = current;
    if (script != null && script.plain != null) {
      script.terms.values().forEach(script.plain::print);
    } else if (script != null && !script.statements.isEmpty()) {
      Source.print(Experiments.relatedToLast(script.statements));
    }
  }
}
