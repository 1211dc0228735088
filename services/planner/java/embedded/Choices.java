package harness;

import java.util.List;
import java.util.SplittableRandom;

/** The choices of one step. If its last byte is 0, each is the first and most usual one. */
final class Choices {
  private final SplittableRandom random;

  Choices(int step) {
    random = (step & 0xFF) == 0 ? null : new SplittableRandom(step);
  }

  int below(int bound) {
    return random == null || bound <= 1 ? 0 : random.nextInt(bound);
  }

  /** Favours the low numbers. */
  int early(int bound) {
    return below(below(below(bound) + 1) + 1);
  }

  boolean oneIn(int chances) {
    return below(chances) == chances - 1;
  }

  long bits() {
    return random == null ? 0 : random.nextLong();
  }

  <T> T among(List<T> items) {
    return items.get(below(items.size()));
  }
}
