package sherpa;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Prints the lines that each input runs, if its harness returns. {@link Pack} adds the calls. */
public final class Lines {
  private static final Set<String> RUN = ConcurrentHashMap.newKeySet();

  private Lines() {}

  public static void begin() {
    RUN.clear();
  }

  public static void run(String place) {
    if (!RUN.contains(place)) {
      RUN.add(place);
    }
  }

  public static void end() {
    System.err.println("\nlines:\t" + String.join("\t", RUN));
  }
}
