package harness;

import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Method;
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

  // These are called through Script, since a finding's program may need them.
  private static final Method READ_BYTES = method(InputStream.class, "readNBytes", int.class);
  private static final Method READ_CHARACTERS = method(Reader.class, "read", char[].class);
  private static final Method KEY = method(Map.Entry.class, "getKey");
  private static final Method VALUE = method(Map.Entry.class, "getValue");
  private static final Method HAS_NEXT = method(Iterator.class, "hasNext");
  private static final Method NEXT = method(Iterator.class, "next");
  private static final Method AS_LIST = method(Arrays.class, "asList", Object[].class);
  private static final List<Method> TOWARDS_ITERATOR =
      List.of(
          method(Iterable.class, "iterator"),
          method(Enumeration.class, "asIterator"),
          method(BaseStream.class, "iterator"),
          method(Optional.class, "stream"),
          method(Map.class, "entrySet"));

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
  void unpack(Object object, Family family, int depth) throws ReflectiveOperationException {
    add(object, family);
    if (object instanceof String) {
      keep((String) object);
    } else if (object instanceof byte[]) {
      output = ((byte[]) object).length <= MAX_OUTPUT_LENGTH ? (byte[]) object : output;
    } else if (object instanceof InputStream) {
      output = (byte[]) Script.call(READ_BYTES, object, MAX_OUTPUT_LENGTH);
    } else if (object instanceof Reader) {
      drain(object);
    } else if (depth < MAX_DEPTH && object instanceof Map.Entry && !(object instanceof Iterable)) {
      Object[] pair = {Script.call(KEY, object), Script.call(VALUE, object)};
      for (int i = 0; i < Math.min(pair.length, MAX_ELEMENTS >> (2 * depth)); i++) {
        unpack(pair[i], family, depth + 1);
      }
    } else if (depth < MAX_DEPTH) {
      Object elements = elementsOf(object);
      int most = MAX_ELEMENTS >> (2 * depth);
      for (int i = 0;
          elements != null && i < most && (Boolean) Script.call(HAS_NEXT, elements);
          i++) {
        unpack(Script.call(NEXT, elements), family, depth + 1);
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

  private static void drain(Object reader) throws ReflectiveOperationException {
    Object block = Values.output(char[].class);
    int total = 0;
    for (int count = 1; count > 0 && total < MAX_OUTPUT_LENGTH; total += count) {
      count = (Integer) Script.call(READ_CHARACTERS, reader, block);
    }
  }

  /** An iterator, or null. */
  private static Object elementsOf(Object object) throws ReflectiveOperationException {
    if (object instanceof Object[]) {
      return elementsOf(Script.call(AS_LIST, null, object));
    } else if (object instanceof Iterator && !(object instanceof Iterable)) {
      return object;
    }
    for (Method way : TOWARDS_ITERATOR) {
      if (way.getDeclaringClass().isInstance(object)) {
        Object next = Script.call(way, object);
        return way.getReturnType() == Iterator.class ? next : elementsOf(next);
      }
    }
    return null;
  }

  private static Method method(Class<?> owner, String name, Class<?>... types) {
    try {
      return owner.getMethod(name, types);
    } catch (NoSuchMethodException isOlderJava) {
      throw new IllegalStateException(isOlderJava);
    }
  }
}
