package harness;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * An input: a document, then a marker and steps of four bytes, then a marker and a text.
 *
 * <p>A step's first byte says what it does, and the next two choose the operation. All its other
 * choices are drawn from the four together, so a mutation changes one step and leaves the others
 * their meaning. With no marker the first reader gets the document, and its result is looked over.
 */
final class Program {
  private static final byte[] MARKER = {(byte) 0xF5, 'O', 'P', (byte) 0xF5};
  private static final int MAX_STEPS = 12;

  final byte[] document;
  final int[] steps;
  final String text;

  Program(byte[] input) {
    int first = find(input, 0);
    int start = Math.min(first + MARKER.length, input.length);
    int second = find(input, start);
    int rest = Math.min(second + MARKER.length, input.length);
    document = Arrays.copyOf(input, first);
    text = new String(input, rest, input.length - rest, StandardCharsets.UTF_8);
    int count = Math.min((second - start) / Integer.BYTES, MAX_STEPS);
    steps = new int[count == 0 ? 2 : count];
    ByteBuffer.wrap(input, start, second - start).asIntBuffer().get(steps, 0, count);
  }

  private static int find(byte[] input, int from) {
    for (int at = from; at + MARKER.length <= input.length; at++) {
      if (input[at] == MARKER[0]
          && Arrays.equals(input, at, at + MARKER.length, MARKER, 0, MARKER.length)) {
        return at;
      }
    }
    return input.length;
  }
}
