package harness;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.BaseStream;

/** What the library has handed out in one run. */
final class Pool {
  private static final int MAX_OBJECTS = 96;
  private static final int MAX_ELEMENTS = 24;
  private static final int MAX_DEPTH = 3;
  private static final int MAX_WORD_LENGTH = 40;
  private static final int MAX_OUTPUT_LENGTH = 1 << 14;

  /** Objects that have met in a call, and so may refer to each other. */
  static final class Family {
    private Family merged;
    private boolean isOfDocument;
    private boolean isDoubtful;

    private Family head() {
      if (merged == null) {
        return this;
      }
      merged = merged.head();
      return merged;
    }

    void join(Family other) {
      Family head = head();
      Family tail = other.head();
      if (head != tail) {
        tail.merged = head;
        head.isOfDocument |= tail.isOfDocument;
        head.isDoubtful |= tail.isDoubtful;
      }
    }

    boolean isOneWith(Family other) {
      return head() == other.head();
    }

    boolean isOfDocument() {
      return head().isOfDocument;
    }

    boolean isDoubtful() {
      return head().isDoubtful;
    }

    void mark(boolean ofDocument, boolean doubtful) {
      head().isOfDocument |= ofDocument;
      head().isDoubtful |= doubtful;
    }
  }

  /** One of the library's objects. */
  static final class Item {
    final Object object;
    final Family family;

    Item(Object object, Family family) {
      this.object = object;
      this.family = family;
    }
  }

  final List<Item> items = new ArrayList<>();

  /**
   * The objects that were made from the document, or have been given it. Their families also have
   * objects that only met them, such as a printer and the blank node that it printed next.
   */
  final Set<Object> carriers = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Short texts, such as keys. */
  final List<String> words = new ArrayList<>();

  /** The latest long text or bytes, such as what a serialiser wrote; or null. */
  byte[] output;

  private final Repertoire repertoire;

  Pool(Repertoire repertoire) {
    this.repertoire = repertoire;
  }

  /** Returns whether it is one of the library's objects. */
  boolean add(Object object, Family family) {
    if (object == null || repertoire.methodsOf(object.getClass()).isEmpty()) {
      return false;
    }
    for (Item item : items) {
      if (item.object == object) {
        item.family.join(family);
        return true;
      }
    }
    if (items.size() < MAX_OBJECTS) {
      items.add(new Item(object, family));
    }
    return true;
  }

  /** Also takes what the object holds or yields, which may run the library's code. */
  void unpack(Object object, Family family, int depth) throws IOException {
    add(object, family);
    if (object instanceof String) {
      keep((String) object);
    } else if (object instanceof byte[]) {
      output = ((byte[]) object).length <= MAX_OUTPUT_LENGTH ? (byte[]) object : output;
    } else if (object instanceof InputStream) {
      output = ((InputStream) object).readNBytes(MAX_OUTPUT_LENGTH);
    } else if (object instanceof Reader) {
      drain((Reader) object);
    } else if (depth < MAX_DEPTH) {
      Iterator<?> elements = elementsOf(object);
      int most = MAX_ELEMENTS >> (2 * depth);
      for (int i = 0; elements != null && i < most && elements.hasNext(); i++) {
        unpack(elements.next(), family, depth + 1);
      }
    }
  }

  private void keep(String text) {
    if (text.length() <= MAX_WORD_LENGTH && words.size() < MAX_OBJECTS) {
      words.add(text);
    } else if (text.length() <= MAX_OUTPUT_LENGTH) {
      output = text.getBytes(StandardCharsets.UTF_8);
    }
  }

  private static void drain(Reader reader) throws IOException {
    char[] block = new char[256];
    int total = 0;
    for (int count = 1; count > 0 && total < MAX_OUTPUT_LENGTH; total += count) {
      count = reader.read(block);
    }
  }

  private static Iterator<?> elementsOf(Object object) {
    if (object instanceof Iterable) {
      return ((Iterable<?>) object).iterator();
    } else if (object instanceof Iterator) {
      return (Iterator<?>) object;
    } else if (object instanceof Enumeration) {
      return ((Enumeration<?>) object).asIterator();
    } else if (object instanceof BaseStream) {
      return ((BaseStream<?, ?>) object).iterator();
    } else if (object instanceof Optional) {
      return ((Optional<?>) object).stream().iterator();
    } else if (object instanceof Map) {
      return ((Map<?, ?>) object).entrySet().iterator();
    } else if (object instanceof Map.Entry) {
      Map.Entry<?, ?> entry = (Map.Entry<?, ?>) object;
      return Arrays.asList(entry.getKey(), entry.getValue()).iterator();
    }
    return object instanceof Object[] ? Arrays.asList((Object[]) object).iterator() : null;
  }
}
