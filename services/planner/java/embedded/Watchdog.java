package harness;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * Interrupts a call that does not end.
 *
 * <p>The loops of a library that Sherpa has built give way to that. Any other goes on until the
 * fuzzer's own timeout.
 */
final class Watchdog {
  /** A call has run for too long. It has the stack at which it was stopped. */
  static final class Hang extends Error {
    private static final long serialVersionUID = 1;

    /** It was cut short, since it was in doubt or in a loop that is known to hang. */
    final boolean isPresumed;

    Hang(StackTraceElement[] stack, boolean isPresumed) {
      super("the call does not end");
      this.isPresumed = isPresumed;
      setStackTrace(stack);
    }
  }

  private static final int TICK_MILLIS = 25;
  // In a repeatable job or a replay, a busy machine must not make a sound call look like a hang.
  private static final int BRIEF_TICKS =
      System.getenv("HARNESS_REPEATABLE") == null && !Script.IS_ON ? 4 : 40;
  private static final int MAX_TICKS =
      Integer.getInteger("harness.seconds", 7) * 1000 / TICK_MILLIS;
  private static final Set<String> KNOWN = new HashSet<>();

  private static Thread caller;
  private static boolean isInDoubt;
  private static int ticks;
  private static Hang hang;

  static {
    System.setProperty("harness.brakes", "true");
    Thread thread = new Thread(Watchdog::watch, "watchdog");
    thread.setDaemon(true);
    thread.start();
  }

  private Watchdog() {}

  static synchronized void begin(boolean inDoubt) {
    caller = Thread.currentThread();
    isInDoubt = inDoubt;
    ticks = 0;
  }

  /** Returns the hang if the call was interrupted, and else what it has thrown, or null. */
  static synchronized Throwable end(Throwable thrown) {
    final Hang seen = hang;
    caller = null;
    hang = null;
    Thread.interrupted();
    if (seen == null || thrown == null) {
      return thrown;
    }
    if (!seen.isPresumed) {
      // The first frame is the check that has thrown.
      Arrays.stream(thrown.getStackTrace()).skip(1).limit(1).forEach(it -> KNOWN.add(nameOf(it)));
    }
    return seen;
  }

  private static void watch() {
    try {
      while (true) {
        Thread.sleep(TICK_MILLIS);
        tick();
      }
    } catch (InterruptedException ending) {
      return;
    }
  }

  private static synchronized void tick() {
    if (caller == null || hang != null || ++ticks < 2) {
      return;
    }
    StackTraceElement[] stack = caller.getStackTrace();
    // Jazzer takes long over each class that it instruments.
    if (Arrays.stream(stack).anyMatch(it -> it.getClassName().endsWith("ClassLoader"))) {
      ticks--;
    }
    boolean isPresumed =
        ticks >= BRIEF_TICKS
            && (isInDoubt || Arrays.stream(stack).anyMatch(it -> KNOWN.contains(nameOf(it))));
    if (isPresumed || ticks >= MAX_TICKS) {
      hang = new Hang(stack, isPresumed);
      if (!isPresumed) {
        Script.explainHang();
      }
      caller.interrupt();
    }
  }

  private static String nameOf(StackTraceElement frame) {
    return frame.getClassName() + "." + frame.getMethodName();
  }
}
