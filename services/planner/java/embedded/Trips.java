package harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileWriter;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Throws if a decoder does not give back what its encoder was given, or if a parser and its printer
 * change or refuse their own print.
 */
public final class Trips {
  private static final String SEALS = System.getenv("HARNESS_TRIPS");
  private static final boolean IS_PROBE = System.getenv("HARNESS_TRIPS_PROBE") != null;

  private static final int SEAL = 8;
  private static final int MAX_DOCUMENT = 16384;
  private static final int MAX_WRITTEN = 65536;
  private static final int NEAR_LIMIT = 60;
  private static final int AT_LIMIT = 250;
  private static final int SHRINKINGS = 20;
  private static final int CUTS = 3000;
  private static final int SHOWN = 200;
  private static final byte[] JUNK = ")]}> \"'<{[(".getBytes(ISO_8859_1);
  private static final byte[] NO_TEXT = "\001a\237b\303c\376".getBytes(ISO_8859_1);

  private enum Way {
    SKIPPED,
    HOLDS,
    REFUSED,
    DIFFERS,
    RESPACED
  }

  /** Why a failure may be by design, the weakest reason first. */
  private enum Doubt {
    SURE,
    LARGE,
    BINARY,
    LENIENT,
    LIMIT
  }

  /** Takes a String or a byte[], and gives one. */
  public interface Calls {
    Object apply(Object input) throws Exception;
  }

  /** Calls, and their source as a format that takes the input. */
  public static final class Leg {
    final String format;
    final Calls calls;

    public Leg(String format, Calls calls) {
      this.format = format;
      this.calls = calls;
    }
  }

  private static final class Pair {
    String seal;
    boolean takesBytes;
    String writer;
    String reader;
    Leg there;
    Leg back;

    boolean prints() {
      return there == back;
    }
  }

  private static final class Trip {
    Way way = Way.SKIPPED;
    Doubt doubt = Doubt.SURE;
    byte[] document;
    Object input;
    Object first;
    Object second;

    boolean fails() {
      return way.compareTo(Way.HOLDS) > 0;
    }

    String verdict() {
      return (way + " " + doubt).toLowerCase(Locale.ROOT);
    }
  }

  private final boolean isBinary;
  private final List<Pair> pairs = new ArrayList<>();
  private final Map<String, Integer> shrinkings = new HashMap<>();

  /** It is told whether the library's samples are no text. */
  public Trips(boolean isBinary) {
    this.isBinary = isBinary;
  }

  /** Adds an encoder and a decoder, or one leg that parses and prints. */
  public void add(String seal, Class<?> takes, String writer, String reader, Leg... legs) {
    Pair pair = new Pair();
    pair.seal = seal;
    pair.takesBytes = takes == byte[].class;
    pair.writer = writer;
    pair.reader = reader;
    pair.there = legs[0];
    pair.back = legs[legs.length - 1];
    pairs.add(pair);
  }

  /** Runs one input. */
  public void run(byte[] input) throws IOException {
    if (SEALS != null) {
      search(input);
      return;
    }
    for (Pair pair : pairs) {
      if (textOf(input).endsWith(pair.seal)) {
        check(pair, judge(pair, Arrays.copyOf(input, input.length - SEAL)));
      }
    }
  }

  private static String textOf(Object value) {
    return value instanceof byte[] ? new String((byte[]) value, ISO_8859_1) : (String) value;
  }

  private static boolean isEmpty(Object value) {
    return value == null || textOf(value).isEmpty();
  }

  private static Object copyOf(Object value) {
    return value instanceof byte[] ? ((byte[]) value).clone() : value;
  }

  /** An exception is a refusal. An error, such as a full stack, says nothing of the pair. */
  private static Trip travel(Pair pair, byte[] document) {
    Trip trip = new Trip();
    trip.document = document;
    trip.input = pair.takesBytes ? document : new String(document, UTF_8);
    if (document.length > 0 && document.length <= MAX_DOCUMENT) {
      Faults.experiment(() -> trip.first = pair.there.calls.apply(copyOf(trip.input)));
    }
    if (isEmpty(trip.first) || textOf(trip.first).length() > MAX_WRITTEN) {
      return trip;
    }
    Throwable thrown =
        Faults.experiment(() -> trip.second = pair.back.calls.apply(copyOf(trip.first)));
    if (trip.second != null) {
      Object wanted = pair.prints() ? trip.first : trip.input;
      trip.way = compare(textOf(wanted), textOf(trip.second), pair.prints());
    } else if (!(thrown instanceof Error)
        && !(thrown != null && Faults.isDetected(thrown))
        && !(pair.prints() && Likeness.hasExtreme(textOf(trip.first)))) {
      trip.way = Way.REFUSED;
    }
    return trip;
  }

  private static Way compare(String wanted, String got, boolean arePrints) {
    if (wanted.equals(got)
        || (arePrints && (Likeness.areAlike(wanted, got) || Likeness.isReordered(wanted, got)))) {
      return Way.HOLDS;
    }
    String one = Likeness.squeezed(wanted);
    String other = Likeness.squeezed(got);
    return (arePrints ? Likeness.areAlike(one, other) : one.equals(other))
        ? Way.RESPACED
        : Way.DIFFERS;
  }

  /** As {@link #travel}, and for a failure also its doubt. */
  private Trip judge(Pair pair, byte[] document) {
    Trip trip = travel(pair, document);
    if (!trip.fails()) {
      return trip;
    }
    int largest = Math.max(document.length, textOf(trip.first).length());
    if (trip.way == Way.REFUSED && largest >= AT_LIMIT) {
      trip.doubt = Doubt.LIMIT;
    } else if (pair.prints() && travel(pair, JUNK).way != Way.SKIPPED) {
      trip.doubt = Doubt.LENIENT;
    } else if (!Likeness.isText(document)
        && !(pair.takesBytes
            && (pair.prints() ? isBinary : travel(pair, NO_TEXT).way == Way.HOLDS))) {
      trip.doubt = Doubt.BINARY;
    } else if (trip.way == Way.REFUSED && largest >= NEAR_LIMIT) {
      trip.doubt = Doubt.LARGE;
    }
    return trip;
  }

  /** Printers share their code, so a document counts only against the first pair that it fails. */
  private void search(byte[] document) throws IOException {
    for (Pair pair : pairs) {
      if (!SEALS.contains(pair.seal)) {
        continue;
      }
      if (IS_PROBE) {
        log(pair.seal + " begins");
      }
      Trip trip = judge(pair, document);
      if (IS_PROBE) {
        log(pair, trip);
      } else if (trip.fails()) {
        if (shrinkings.merge(pair.seal + trip.verdict(), 1, Integer::sum) <= SHRINKINGS) {
          log(pair, smallest(pair, trip));
        }
        if (pair.prints()) {
          return;
        }
      }
    }
  }

  /**
   * Cuts pieces out of the document for as long as it fails in the same way, with no more doubt.
   */
  private Trip smallest(Pair pair, Trip failed) {
    Trip best = failed;
    int cuts = 0;
    for (int before = Integer.MAX_VALUE; best.document.length < before; ) {
      before = best.document.length;
      for (int piece = before; piece > 0; piece = piece > 8 ? piece / 2 : piece - 1) {
        for (int at = 0; at + piece <= best.document.length && cuts < CUTS; cuts++) {
          byte[] shorter = Arrays.copyOf(best.document, best.document.length - piece);
          System.arraycopy(best.document, at + piece, shorter, at, shorter.length - at);
          Trip trip = judge(pair, shorter);
          if (trip.way == best.way && trip.doubt.compareTo(best.doubt) <= 0) {
            best = trip;
          } else {
            at += best.document.length > 64 ? piece : 1;
          }
        }
      }
    }
    return best;
  }

  private static String hexOf(Object value) {
    byte[] bytes = value instanceof String ? ((String) value).getBytes(UTF_8) : (byte[]) value;
    StringBuilder digits = new StringBuilder("x");
    for (byte it : bytes == null ? new byte[0] : bytes) {
      digits.append(Character.forDigit(it >> 4 & 15, 16)).append(Character.forDigit(it & 15, 16));
    }
    return digits.toString();
  }

  private static void log(Pair pair, Trip trip) throws IOException {
    log(String.join(" ", pair.seal, trip.verdict(), hexOf(trip.document), hexOf(trip.first), "."));
  }

  private static void log(String line) throws IOException {
    try (Writer file = new FileWriter(System.getenv("HARNESS_TRIPS_LOG"), UTF_8, true)) {
      file.write("\n" + line);
    }
  }

  private static void show(String label, Object value) {
    if (!isEmpty(value)) {
      String text = textOf(value);
      String shown = Source.text(text.substring(0, Math.min(text.length(), SHOWN)));
      System.err.println("round trip: " + label + shown + (text.length() > SHOWN ? "..." : ""));
    }
  }

  private static void check(Pair pair, Trip trip) {
    if (!trip.fails() || trip.doubt == Doubt.LIMIT) {
      return;
    }
    if (Script.IS_ON) {
      Script.sayBegin();
      Source.printLines(statementsFor(pair, trip));
    }
    System.err.println("\nround trip: fails " + trip.verdict());
    System.err.println("round trip: by " + pair.writer + "\nround trip: by " + pair.reader);
    show("document ", trip.input);
    show("written  ", trip.first);
    show("then     ", trip.second);
    throw new AssertionError("round-trip-mismatch");
  }

  private static List<String> statementsFor(Pair pair, Trip trip) {
    String literal = Source.text(textOf(trip.input));
    String bytes = literal + ".getBytes(`java.nio.charset.StandardCharsets`.ISO_8859_1)";
    return List.of(
        pair.takesBytes ? "byte[] input = " + bytes + ";" : "String input = " + literal + ";",
        (trip.first instanceof String ? "String" : "byte[]")
            + " first = "
            + String.format(pair.there.format, "input")
            + ";",
        "Object second;",
        "try {",
        "    second = " + String.format(pair.back.format, "first") + ";",
        "} catch (Exception refusal) {",
        "    throw new AssertionError(\"round-trip-mismatch: it is refused\", refusal);",
        "}",
        "if (!`java.util.Objects`.deepEquals(second, " + (pair.prints() ? "first" : "input") + "))",
        "    throw new AssertionError(\"round-trip-mismatch: it differs\");");
  }
}
