package harness;

import harness.Operation.Argument;
import harness.Operation.Role;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** One call of a script. It is traced in the words that Sherpa reads for any language. */
final class Statement {
  final int id;

  /** Its own, or else the one whose result it takes apart with a method of the JDK's. */
  final Operation operation;

  final Executable target;
  final boolean isDoubtful;

  /** Null for a constructor or a static method. */
  Term receiver;

  final List<Term> values = new ArrayList<>();

  // Of its latest run.
  Object result;
  boolean hasRun;
  Throwable thrown;

  /** The name that its result has in the source, or null. */
  String variable;

  Statement(int id, Operation operation, Executable target, boolean isDoubtful) {
    this.id = id;
    this.operation = operation;
    this.target = target;
    this.isDoubtful = isDoubtful;
  }

  boolean isOwn() {
    return target == operation.target;
  }

  /** The method that has to say yes first, or null. */
  Method guard() {
    return isOwn() && !isDoubtful ? operation.guard : null;
  }

  List<Term> terms() {
    List<Term> terms = new ArrayList<>(receiver == null ? List.of() : receiver.all());
    values.forEach(value -> terms.addAll(value.all()));
    return terms;
  }

  /** It does not run if a value is missing, or if the call would be one that the harness doubts. */
  void run() {
    thrown =
        Faults.experiment(
            () -> {
              Object self = receiver == null ? null : receiver.make();
              Object[] made = values.stream().map(Term::make).toArray();
              if ((self != null || receiver == null)
                  && !Arrays.asList(made).contains(null)
                  && isPermitted(self, made)) {
                hasRun = true;
                result = Operation.invoke(target, self, made);
              }
            });
  }

  private boolean isPermitted(Object self, Object[] made) throws ReflectiveOperationException {
    for (int i = 0; i < made.length; i++) {
      if (isCounted(i)
          && ((Number) made[i]).longValue()
              >= ((Number) operation.count.invoke(self)).longValue()) {
        return false;
      }
    }
    return guard() == null || Boolean.TRUE.equals(guard().invoke(self));
  }

  private boolean isCounted(int position) {
    return isOwn()
        && !isDoubtful
        && operation.count != null
        && operation.arguments[position].role == Role.INDEX
        && !isOffset(position)
        && !Rules.has(operation, position, Rules.ALLOWED);
  }

  private boolean isOffset(int position) {
    return operation.arguments[position].role == Role.INDEX
        && Arrays.stream(operation.arguments, 0, position)
            .anyMatch(it -> it.role == Role.DOCUMENT || it.role == Role.OUTPUT);
  }

  /** What the harness passes where the input has no say, or null if the value is no such choice. */
  Object ordinary(int position) {
    Argument argument = isOwn() ? operation.arguments[position] : null;
    if (argument == null || values.get(position).constant == null) {
      return null;
    }
    switch (argument.role) {
      case INDEX:
        return Values.number(argument.type, 0);
      case SIZE:
      case NUMBER:
        return Values.number(argument.type, argument.usual);
      default:
        return Values.option(argument.type, new Choices(0));
    }
  }

  /** Bytes are spelt out up to that many. */
  void traceCall(int maxBytes) {
    String types =
        Arrays.stream(operation.arguments)
            .map(it -> it.type.getSimpleName())
            .collect(Collectors.joining(","));
    trace("is", (isOwn() ? "call r " : "walk r ") + operation + "(" + types + ")");
    if (receiver != null && receiver.origin != null) {
      trace("value", "this object=" + receiver.origin.id);
    }
    for (int i = 0; isOwn() && i < values.size(); i++) {
      String words = wordsFor(i, maxBytes);
      if (words != null) {
        trace("value", operation.label(i) + " " + words);
      }
    }
    trace("calls", "1");
  }

  /** Null for one that the types leave no doubt about, such as an empty buffer or its length. */
  private String wordsFor(int position, int maxBytes) {
    Term term = values.get(position);
    if (term.origin != null) {
      return "object=" + term.origin.id;
    } else if (term.bytes != null) {
      return wordsFor(term, maxBytes);
    } else if (term.isCallback) {
      return "callback=0";
    } else if (term.constant instanceof Boolean || term.constant instanceof Enum) {
      return "number=0 declared" + (term.constant == ordinary(position) ? " ordinary" : "");
    } else if (term.constant instanceof Number && !isOffset(position)) {
      String mark = term.constant.equals(ordinary(position)) ? " ordinary" : "";
      return "number="
          + ((Number) term.constant).longValue()
          + (isCounted(position) ? " counted" : mark);
    }
    boolean isMadeUp = isDoubtful && operation.arguments[position].role == Role.ANY;
    return isMadeUp && ordinary(position) == null ? "number=1" : null;
  }

  static String wordsFor(Term term, int maxBytes) {
    StringBuilder words = new StringBuilder(term.isDocument ? "bytes document" : "bytes");
    if (term.bytes.length <= maxBytes) {
      words.append(" hex=");
      for (byte it : term.bytes) {
        words.append(Integer.toHexString(it & 0xFF | 0x100), 1, 3);
      }
    }
    return words.toString();
  }

  void traceEnd() {
    if (result != null) {
      trace("gives", "result " + id + " 0 owned " + Source.typeOf(result).getCanonicalName());
    }
    trace("returns", thrown == null ? "1" : "1 thrown");
  }

  void trace(String event, String words) {
    Script.say(event + " " + operation.name() + " " + words);
  }
}
