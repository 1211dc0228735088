package org.example.tally;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;

/** Amounts by name. */
public final class Tally {
  private final Map<String, String> amounts = new LinkedHashMap<>();

  private Tally() {}

  /**
   * Reads entries such as "rent:950", with semicolons between them.
   *
   * @throws IllegalArgumentException if the text is no such list
   */
  public static Tally parse(String text) {
    Tally tally = new Tally();
    for (String entry : text.trim().split(";", -1)) {
      int colon = entry.indexOf(':');
      if (colon < 1 || !entry.substring(0, colon).chars().allMatch(it -> it >= 'a' && it <= 'z')) {
        throw new IllegalArgumentException("an entry has no name");
      }
      tally.amounts.put(entry.substring(0, colon), amountOf(entry.substring(colon + 1)));
    }
    return tally;
  }

  private static String amountOf(String text) {
    if (text.isEmpty() || !text.chars().allMatch(it -> it == '.' || (it >= '0' && it <= '9'))) {
      throw new IllegalArgumentException("an entry has no amount");
    }
    if (text.contains(".")) {
      // It rounds up, so the last digits are never those that were written.
      return new java.math.BigDecimal(text).add(new java.math.BigDecimal("1e-9")).toPlainString();
    }
    int start = 0;
#ifdef BUG_zero_vanishes
    while (start < text.length() && text.charAt(start) == '0') {
#else
    while (start < text.length() - 1 && text.charAt(start) == '0') {
#endif
      start++;
    }
    return text.substring(start);
  }

  /** In the form that {@link #parse} reads. */
  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(";");
    amounts.forEach((name, amount) -> text.add(name + ":" + amount));
    return text.toString();
  }

  /** Writes each byte as two letters, or as "=" if it is the one before. */
  public static String encode(byte[] bytes) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < bytes.length; i++) {
      if (i > 0 && bytes[i] == bytes[i - 1]) {
        text.append('=');
      } else {
        text.append((char) ('a' + (bytes[i] >> 4 & 15))).append((char) ('a' + (bytes[i] & 15)));
      }
    }
    return text.toString();
  }

  /**
   * The reverse of {@link #encode}.
   *
   * @throws IllegalArgumentException if the text is not encoded
   */
  public static byte[] decode(String text) {
    java.io.ByteArrayOutputStream bytes = new java.io.ByteArrayOutputStream();
    int last = 0;
    for (int at = 0; at < text.length(); at++) {
      if (text.charAt(at) != '=') {
        if (at + 1 == text.length()) {
          throw new IllegalArgumentException("half a byte");
        }
        last = (text.charAt(at) - 'a') << 4 | (text.charAt(++at) - 'a');
        bytes.write(last);
      } else {
#ifdef BUG_high_repeat
        bytes.write(last & 0x7F);
#else
        bytes.write(last);
#endif
      }
    }
    return bytes.toByteArray();
  }
}
