package harness;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** The user's constraints, each as "OPERATION ARGUMENT RULE", with "-" for no argument. */
final class Rules {
  static final String ALLOWED = "allowed";
  static final int WHOLE_CALL = -1;

  private static final Set<String> RULES = new HashSet<>();

  private Rules() {}

  static void add(String... rules) {
    RULES.addAll(Arrays.asList(rules));
  }

  static boolean has(Operation operation, int position, String rule) {
    return !RULES.isEmpty()
        && has(operation, position == WHOLE_CALL ? "-" : operation.label(position), rule);
  }

  private static boolean has(Operation operation, String argument, String rule) {
    return RULES.contains(operation.name() + " " + argument + " " + rule);
  }

  /** `earlier` are the operations that the run has called. */
  static boolean forbid(Operation operation, Object[] values, Set<Operation> earlier) {
    if (RULES.isEmpty()) {
      return false;
    }
    for (int i = 0; i < values.length; i++) {
      double number = values[i] instanceof Number ? ((Number) values[i]).doubleValue() : 1;
      // The harness passes no null, so it can only leave such a call out.
      if ((number != 0 && has(operation, i, "zero"))
          || (number < 0 && has(operation, i, "unsigned"))
          || has(operation, i, "null")) {
        return true;
      }
    }
    return has(operation, WHOLE_CALL, "off")
        || earlier.stream().anyMatch(it -> has(operation, it.name(), "never-after"));
  }
}
