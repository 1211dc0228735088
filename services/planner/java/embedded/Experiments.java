package harness;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Runs the statements of a fault again, since a JVM is too slow to start for each try: to shrink
 * them, and as their controls.
 */
final class Experiments {
  private static final int MAX_TRIES = 3000;
  private static final int MAX_HANGS = 2;

  /** All this happens within one input, which libFuzzer times. */
  private static final long MAX_MILLIS = 5000;

  private final Throwable fault;
  private final boolean hadDocument;
  private final long began = System.currentTimeMillis();
  private List<Statement> best;
  private int tries;
  private int hangs;

  Experiments(List<Statement> statements, Throwable fault) {
    this.fault = fault;
    best = statements;
    hadDocument = !documentsOf(relatedToLast(statements)).isEmpty();
  }

  void run() {
    if (!best.isEmpty() && (keepsFault(relatedToLast(best)) || keepsFault(best))) {
      shrink();
      Script.sayBegin();
      for (Statement statement : best) {
        statement.traceCall(Integer.MAX_VALUE);
        if (statement != best.get(best.size() - 1)) {
          statement.traceEnd();
        }
      }
      Source.print(best);
      if (Controls.FOLDER != null) {
        runControls();
      }
    }
  }

  /** The last, and those that share an object with it, directly or through others. */
  static List<Statement> relatedToLast(List<Statement> statements) {
    Set<Statement> related =
        new HashSet<>(statements.subList(statements.size() - 1, statements.size()));
    for (int before = 0; before < related.size(); ) {
      before = related.size();
      for (Statement statement : statements) {
        Set<Statement> near = new HashSet<>(Set.of(statement));
        statement.terms().stream()
            .filter(it -> it.origin != null)
            .forEach(it -> near.add(it.origin));
        if (near.stream().anyMatch(related::contains)) {
          related.addAll(near);
        }
      }
    }
    return statements.stream().filter(related::contains).collect(Collectors.toList());
  }

  private static List<Term> documentsOf(List<Statement> statements) {
    return statements.stream()
        .flatMap(it -> it.terms().stream())
        .filter(it -> it.isDocument)
        .collect(Collectors.toList());
  }

  /** A stack overflows and a hang is stopped at any frame. */
  private static String keyOf(Throwable thrown) {
    return thrown instanceof StackOverflowError || thrown instanceof Watchdog.Hang
        ? thrown.getClass().getName()
        : Faults.describe(thrown);
  }

  /** Returns those that have run, up to the first that has a fault. */
  private List<Statement> play(List<Statement> statements) {
    for (Statement statement : best) {
      statement.result = null;
      statement.thrown = null;
      statement.hasRun = false;
    }
    List<Statement> played = new ArrayList<>();
    for (Statement statement : statements) {
      statement.run();
      hangs += statement.thrown instanceof Watchdog.Hang ? 1 : 0;
      if (statement.hasRun) {
        played.add(statement);
      }
      if (statement.hasRun
          && statement.thrown != null
          && keyOf(statement.thrown).equals(keyOf(fault))) {
        break;
      }
    }
    return played;
  }

  /** Without its document, the same line might fail only because an object is blank. */
  private boolean keepsFault(List<Statement> statements) {
    if (tries++ > 1 && (tries > MAX_TRIES || hangs >= MAX_HANGS || isLate())) {
      return false;
    }
    Object[] results = best.stream().map(it -> it.result).toArray();
    Throwable[] thrown = best.stream().map(it -> it.thrown).toArray(Throwable[]::new);
    List<Statement> played = play(statements);
    Throwable last = played.isEmpty() ? null : played.get(played.size() - 1).thrown;
    if (last != null
        && keyOf(last).equals(keyOf(fault))
        && !(hadDocument && documentsOf(played).isEmpty())) {
      best = played;
      return true;
    }
    for (int i = 0; i < best.size(); i++) {
      best.get(i).result = results[i];
      best.get(i).thrown = thrown[i];
    }
    return false;
  }

  private boolean isLate() {
    return System.currentTimeMillis() - began > MAX_MILLIS;
  }

  private void shrink() {
    for (int before = Integer.MAX_VALUE; weight() < before; ) {
      before = weight();
      cut(() -> best.size(), range -> keepsFault(without(best, range)));
      for (Statement statement : best) {
        for (int i = 0; i < statement.values.size(); i++) {
          simplify(statement.values.get(i), statement.ordinary(i));
        }
      }
    }
  }

  private int weight() {
    return best.size() + documentsOf(best).stream().mapToInt(it -> it.bytes.length).sum();
  }

  private void simplify(Term term, Object ordinary) {
    Object constant = term.constant;
    if (ordinary != null && !ordinary.equals(constant)) {
      term.constant = ordinary;
      term.constant = keepsFault(best) ? ordinary : constant;
    }
    // What only just overflows this stack would not overflow the reader's.
    if (term.isDocument && !(fault instanceof StackOverflowError)) {
      cut(() -> term.bytes.length, range -> keepsFaultWithout(term, range));
    }
  }

  private boolean keepsFaultWithout(Term term, int[] range) {
    byte[] whole = term.bytes;
    term.bytes = Arrays.copyOf(whole, whole.length - (range[1] - range[0]));
    System.arraycopy(whole, range[1], term.bytes, range[0], whole.length - range[1]);
    boolean keeps = keepsFault(best);
    term.bytes = keeps ? term.bytes : whole;
    return keeps;
  }

  /** Offers ranges of ever smaller sizes to what may take them out. */
  private void cut(IntSupplier length, Predicate<int[]> takesOut) {
    for (int size = length.getAsInt(); size > 0; size = size == 1 ? 0 : (size + 1) / 2) {
      for (int start = 0; start < length.getAsInt() && tries <= MAX_TRIES; ) {
        if (!takesOut.test(new int[] {start, Math.min(start + size, length.getAsInt())})) {
          start += size;
        }
      }
    }
  }

  private static List<Statement> without(List<Statement> statements, int[] range) {
    List<Statement> rest = new ArrayList<>(statements);
    rest.subList(range[0], range[1]).clear();
    return rest;
  }

  private void runControls() {
    Statement last = best.get(best.size() - 1);
    for (int i = 0; i < last.values.size(); i++) {
      Term term = last.values.get(i);
      Object number = term.constant;
      if (number instanceof Number
          && last.ordinary(i) != null
          && !number.equals(last.ordinary(i))) {
        term.constant = last.ordinary(i);
        runControl("control same");
        term.constant = number;
        break;
      }
    }
    List<Term> terms = documentsOf(best);
    if (!terms.isEmpty()) {
      Controls.run(
          terms.get(0).bytes,
          document -> {
            terms.forEach(it -> it.bytes = document);
            return runControl("control");
          });
    }
  }

  /** Traces the statements under a heading, and returns their fault or null. */
  private Throwable runControl(String heading) {
    Script.say(heading);
    for (Statement statement : play(best)) {
      statement.trace("calls", "1");
      if (statement.thrown != null
          && Faults.isBug(statement.thrown, statement.operation.documented)) {
        Script.say("crashes");
        return statement.thrown;
      }
      statement.traceEnd();
    }
    return null;
  }
}
