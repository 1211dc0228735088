package sherpa;

import com.code_intelligence.jazzer.driver.FuzzedDataProviderImpl;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Base64;

/**
 * Cuts pieces out of a crashing input, and prints what is left as "shrunk: " and Base64.
 *
 * <p>A JVM is too slow to start for each cut, so this stands in for the harness and calls it. It
 * runs under Jazzer, whose detectors some crashes need, for HARNESS_SHRINK seconds.
 */
public final class Shrink {
  private final Method entry;
  private final Object harness;
  private volatile byte[] best;

  private Shrink(String className, String methodName) throws ReflectiveOperationException {
    Class<?> type = Class.forName(className);
    entry =
        Arrays.stream(type.getDeclaredMethods())
            .filter(method -> method.getName().equals(methodName))
            .findFirst()
            .orElseThrow();
    entry.setAccessible(true);
    Constructor<?> constructor = type.getDeclaredConstructor();
    constructor.setAccessible(true);
    harness = Modifier.isStatic(entry.getModifiers()) ? null : constructor.newInstance();
    for (Method method : type.getMethods()) {
      if (method.getName().equals("fuzzerInitialize") && method.getParameterCount() == 0) {
        method.invoke(null);
      }
    }
  }

  public static void fuzzerTestOneInput(byte[] input)
      throws ReflectiveOperationException, InterruptedException {
    String[] names = System.getProperty("harness.entry").split("#");
    Shrink shrink = new Shrink(names[0], names[1]);
    shrink.best = input;
    // A cut may turn the crash into a hang.
    Thread worker = new Thread(shrink::cut);
    worker.start();
    worker.join(1 + (long) (1000 * Double.parseDouble(System.getenv("HARNESS_SHRINK"))));
    System.err.println("\nshrunk: " + Base64.getEncoder().encodeToString(shrink.best));
    Runtime.getRuntime().halt(0);
  }

  private void cut() {
    String wanted = outcome(best);
    for (int before = Integer.MAX_VALUE; !wanted.isEmpty() && best.length < before; ) {
      before = best.length;
      for (int size = before; size > 0; size = size == 1 ? 0 : (size + 1) / 2) {
        for (int start = 0; start < best.length; ) {
          byte[] shorter = without(best, start, Math.min(start + size, best.length));
          if (outcome(shorter).equals(wanted)) {
            best = shorter;
          } else {
            start += size;
          }
        }
      }
    }
  }

  private static byte[] without(byte[] input, int start, int end) {
    byte[] rest = Arrays.copyOf(input, input.length - (end - start));
    System.arraycopy(input, end, rest, start, input.length - end);
    return rest;
  }

  /** The exception and where it came from, or nothing if the harness returns. */
  private String outcome(byte[] input) {
    boolean takesBytes = entry.getParameterTypes()[0] == byte[].class;
    try (FuzzedDataProviderImpl provider = FuzzedDataProviderImpl.withJavaData(input)) {
      entry.invoke(harness, takesBytes ? input.clone() : provider);
      return "";
    } catch (InvocationTargetException wrapper) {
      Throwable thrown = wrapper.getCause();
      // A stack overflows at any frame.
      int frames = thrown instanceof StackOverflowError ? 0 : 3;
      return thrown.getClass()
          + Arrays.stream(thrown.getStackTrace())
              .filter(frame -> frame.getFileName() != null && frame.getFileName().startsWith("/"))
              .limit(frames)
              .toList()
              .toString();
    } catch (IllegalAccessException | IllegalArgumentException unfit) {
      return "";
    }
  }
}
