package harness;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;

/** When two texts count as the same at the end of a round trip. */
final class Likeness {
  private static final String DIGITS = "0123456789";

  private enum Numeral {
    NONE,
    REAL,
    /** At or beyond the end of the range. */
    EXTREME
  }

  private Likeness() {}

  /** Whether two prints differ in nothing but floating-point numerals. */
  static boolean areAlike(String one, String other) {
    int i = 0;
    int j = 0;
    while (i < one.length() && j < other.length()) {
      String left = wordAt(one, i);
      String right = wordAt(other, j);
      if (left.isEmpty() || right.isEmpty()) {
        left = one.substring(i, i + 1);
        right = other.substring(j, j + 1);
      }
      if (!left.equals(right) && !isRounding(left, right)) {
        return false;
      }
      i += left.length();
      j += right.length();
    }
    return i == one.length() && j == other.length();
  }

  /** A floating-point number may be printed as a whole one, with its rounding or leading zeroes. */
  private static boolean isRounding(String one, String other) {
    return numeral(one) != Numeral.NONE
        || numeral(other) != Numeral.NONE
        || Math.abs(wholeNumber(one) - wholeNumber(other)) <= 1e-6 * Math.abs(wholeNumber(one));
  }

  private static double wholeNumber(String word) {
    int start = word.startsWith("-") ? 1 : 0;
    boolean isOne = word.length() > start && pass(word, start, DIGITS) == word.length();
    return isOne ? Double.parseDouble(word) : Double.NaN;
  }

  /** As the members of a hash table may be. */
  static boolean isReordered(String one, String other) {
    return Arrays.equals(one.chars().sorted().toArray(), other.chars().sorted().toArray());
  }

  static boolean hasExtreme(String text) {
    for (int at = 0; at < text.length(); at++) {
      String word = wordAt(text, at);
      if (numeral(word) == Numeral.EXTREME) {
        return true;
      }
      at += word.length();
    }
    return false;
  }

  /** Without white space, and in lower case. */
  static String squeezed(String text) {
    StringBuilder rest = new StringBuilder();
    text.chars().filter(it -> !Character.isWhitespace(it)).forEach(it -> rest.append((char) it));
    return rest.toString().toLowerCase(Locale.ROOT);
  }

  /** Whether it is UTF-8 with no control character but tabs and the ends of lines. */
  static boolean isText(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8)
        .chars()
        .noneMatch(it -> it == 0xFFFD || (Character.isISOControl(it) && "\t\n\r".indexOf(it) < 0));
  }

  private static String wordAt(String text, int start) {
    int end = start;
    while (end < text.length() && isOfWord(text.charAt(end))) {
      end++;
    }
    return text.substring(start, end);
  }

  private static boolean isOfWord(char it) {
    return it < 0x80 && (Character.isLetterOrDigit(it) || it == '.' || it == '+' || it == '-');
  }

  /** Where the run of these characters that begins at a position ends. */
  private static int pass(String text, int start, String characters) {
    int end = start;
    while (end < text.length() && characters.indexOf(text.charAt(end)) >= 0) {
      end++;
    }
    return end;
  }

  /** Jazzer makes a regex costly. */
  private static Numeral numeral(String word) {
    String text = word.substring(pass(word, 0, "+-")).toLowerCase(Locale.ROOT);
    if (text.equals("nan") || text.equals("inf") || text.equals("infinity")) {
      return Numeral.EXTREME;
    }
    int whole = pass(text, 0, DIGITS);
    int all = pass(text, 0, DIGITS + ".");
    if (all == 0 || (all == 1 && whole == 0)) {
      return Numeral.NONE;
    }
    int power = text.startsWith("e", all) ? pass(text, all + 1, "+-") : text.length();
    int digits = pass(text, power, DIGITS) - power;
    if (whole > 300 || digits > 2) {
      return Numeral.EXTREME;
    }
    boolean isReal = all > whole || whole > 15 || digits > 0 || word.equals("-0");
    return isReal ? Numeral.REAL : Numeral.NONE;
  }
}
