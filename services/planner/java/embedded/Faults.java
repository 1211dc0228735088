package harness;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.util.Arrays;
import java.util.List;

/** Tells a fault of the library from an exception with which it refuses its input. */
public final class Faults {
  /** How the JVM words the exceptions that it raises itself. Jazzer makes a regex costly. */
  private static final List<String> JVM_WORDS =
      List.of(
          "Cannot invoke \"",
          "Cannot read field \"",
          "Cannot assign field \"",
          "Cannot read the array length",
          "Cannot load from ",
          "Cannot store to ",
          "Cannot enter synchronized",
          "Cannot throw exception",
          "/ by zero",
          " out of bounds for length ",
          " cannot be cast to class ");

  private static final String JAZZER = "com.code_intelligence.jazzer.";

  private Faults() {}

  /** Calls into the library. */
  public interface Action {
    void run() throws Exception;
  }

  /**
   * Runs the action, and lets only a bug escape.
   *
   * @param documented the simple names of the exceptions that the method declares or documents
   */
  public static void throwIfBug(Action action, String... documented) {
    Throwable thrown = attempt(action, false);
    if (thrown != null && isBug(thrown, documented) && !isPresumed(thrown)) {
      raise(thrown);
    }
  }

  /** Returns what the action throws, or null. */
  static Throwable attempt(Action action, boolean isInDoubt) {
    Watchdog.begin(isInDoubt);
    try {
      action.run();
    } catch (Throwable thrown) {
      return Watchdog.end(unwrap(thrown));
    }
    return Watchdog.end(null);
  }

  static boolean isDetected(Throwable thrown) {
    return thrown.getClass().getName().startsWith(JAZZER);
  }

  /**
   * Jazzer keeps a detector's finding in case it is caught, and would report it all the same. What
   * it throws in its place cannot be looked at, so this returns the finding; or else its argument.
   */
  static Throwable withdrawDetection(Throwable thrown) {
    Throwable finding = thrown != null && isDetected(thrown) ? replaceDetection(null) : null;
    return finding == null ? thrown : finding;
  }

  /** Returns the one that Jazzer had, or null. */
  static Throwable replaceDetection(Throwable finding) {
    try {
      Field last =
          Class.forName("com.code_intelligence.jazzer.runtime.JazzerInternal")
              .getField("lastFinding");
      Throwable earlier = (Throwable) last.get(null);
      last.set(null, finding);
      return earlier;
    } catch (ReflectiveOperationException isOtherVersion) {
      return null;
    }
  }

  /** As {@link #attempt}, for a call whose faults are never reported. */
  static Throwable experiment(Action action) {
    return withdrawDetection(attempt(action, true));
  }

  static boolean isPresumed(Throwable thrown) {
    return thrown instanceof Watchdog.Hang && ((Watchdog.Hang) thrown).isPresumed;
  }

  static boolean isBug(Throwable thrown, String... documented) {
    if (thrown instanceof Watchdog.Hang || isDetected(thrown)) {
      return true;
    }
    for (Class<?> type = thrown.getClass(); type != null; type = type.getSuperclass()) {
      if (Arrays.asList(documented).contains(type.getSimpleName())) {
        return false;
      }
    }
    if (thrown instanceof Error) {
      return thrown instanceof AssertionError
          || thrown instanceof VirtualMachineError
          || thrown instanceof LinkageError;
    }
    return isOfFaultyKind(thrown) && !isOnPurpose(thrown);
  }

  private static boolean isOfFaultyKind(Throwable thrown) {
    return thrown instanceof NullPointerException
        || thrown instanceof IndexOutOfBoundsException
        || thrown instanceof BufferUnderflowException
        || thrown instanceof BufferOverflowException
        || thrown instanceof NegativeArraySizeException
        || thrown instanceof ClassCastException
        || (thrown instanceof ArithmeticException && "/ by zero".equals(thrown.getMessage()));
  }

  private static boolean isOnPurpose(Throwable thrown) {
    String called = null;
    for (StackTraceElement frame : thrown.getStackTrace()) {
      if (!isOfJdk(frame)) {
        break;
      }
      called = frame.getClassName() + "." + frame.getMethodName();
    }
    if (called != null) {
      return called.startsWith("java.util.Objects.");
    }
    String message = String.valueOf(thrown.getMessage());
    return !(thrown instanceof NegativeArraySizeException && message.startsWith("-"))
        && JVM_WORDS.stream().noneMatch(message::contains);
  }

  /** The exception and the innermost line outside the JDK and Jazzer. */
  static String describe(Throwable thrown) {
    for (StackTraceElement frame : thrown.getStackTrace()) {
      if (!isOfJdk(frame) && !frame.getClassName().startsWith(JAZZER)) {
        return thrown.getClass().getName() + " at " + frame;
      }
    }
    return thrown.getClass().getName();
  }

  private static boolean isOfJdk(StackTraceElement frame) {
    String name = frame.getClassName();
    return name.startsWith("java.") || name.startsWith("jdk.") || name.startsWith("sun.");
  }

  static Throwable unwrap(Throwable thrown) {
    return thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
  }

  /** Throws any exception as it is, without its having to be declared. */
  @SuppressWarnings("unchecked")
  static <T extends Throwable> void raise(Throwable thrown) throws T {
    Script.explain(thrown);
    throw (T) thrown;
  }
}
