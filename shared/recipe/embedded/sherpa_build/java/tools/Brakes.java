package sherpa;

/**
 * Lets a generated harness cut short what would cost it seconds, or its whole JVM. For any other
 * harness they do nothing. {@link Pack} adds the calls, and puts this class into the library's jar.
 */
public final class Brakes {
  private static final long COSTLY_BYTES = 32 << 20;

  /** A library that always needs so much must still get on. */
  private static final int ADMITTED_ONE_IN = 64;

  private static int costly;

  private Brakes() {}

  private static boolean areOn() {
    return Boolean.getBoolean("harness.brakes");
  }

  /** Comes before each jump back. */
  public static void turn() {
    if (Thread.currentThread().isInterrupted() && areOn()) {
      throw new Error("the harness has interrupted this loop");
    }
  }

  /**
   * Comes before each new array. The JVM's own error would have a stack only the first few times.
   */
  public static int allocate(int length, int elementBytes) {
    long bytes = (long) length * elementBytes;
    if (bytes < COSTLY_BYTES || !areOn()) {
      return length;
    }
    if (bytes > Runtime.getRuntime().maxMemory()) {
      throw new OutOfMemoryError("an array of " + bytes + " bytes does not fit in the heap");
    }
    if (++costly % ADMITTED_ONE_IN != 0) {
      throw new Error("the harness passes over an array that is large, but no bug");
    }
    return length;
  }
}
