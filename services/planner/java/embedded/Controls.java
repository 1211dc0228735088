package harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The calls of a fault on other documents: those of the corpus that HARNESS_CONTROLS names. Each is
 * traced after a line "control", and ends in a line "crashes" if it does.
 */
final class Controls {
  static final String FOLDER = System.getenv("HARNESS_CONTROLS");

  private static final int MAX_DOCUMENTS = 200;
  private static final int MAX_CRASHES = 12;
  private static final int HANG_COUNTS_AS = 4;

  private Controls() {}

  /** The control gives its fault, or null. */
  static void run(byte[] own, Function<byte[], Throwable> control) {
    if (FOLDER == null) {
      return;
    }
    Set<ByteBuffer> known = new HashSet<>(List.of(ByteBuffer.wrap(own)));
    // Files are named by their hash, so the first are a fair sample.
    try (Stream<Path> files = Files.list(Path.of(FOLDER))) {
      Iterator<Path> paths = files.filter(Files::isRegularFile).sorted().iterator();
      for (int crashes = 0;
          paths.hasNext() && known.size() <= MAX_DOCUMENTS && crashes < MAX_CRASHES; ) {
        byte[] document = new Program(Files.readAllBytes(paths.next())).document;
        Throwable fault = known.add(ByteBuffer.wrap(document)) ? control.apply(document) : null;
        crashes += fault == null ? 0 : fault instanceof Watchdog.Hang ? HANG_COUNTS_AS : 1;
      }
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }
}
