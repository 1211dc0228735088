package harness;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.PushbackInputStream;
import java.io.PushbackReader;
import java.io.RandomAccessFile;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Values of the JDK's own types. Where a type is not one of its kind, a method gives null. */
public final class Values {
  /** A caller's own class, for a library that maps documents to objects. */
  public static final class Sample {
    /** A caller's own enum. */
    public enum Size {
      SMALL,
      LARGE
    }

    public String name = "a";
    public int id = 1;
    public double value = 0.5;
    public Size size = Size.SMALL;
    public List<String> list = new ArrayList<>(List.of("b"));
    public Map<String, Integer> map = new LinkedHashMap<>(Map.of("c", 2));
    public Sample next;

    public String getName() {
      return name;
    }

    public List<String> getList() {
      return list;
    }

    public boolean isLarge() {
      return size == Size.LARGE;
    }
  }

  /** What a parameter of the type Object or Class may be given. */
  static final List<Class<?>> CLASSES =
      List.of(
          Object.class,
          String.class,
          Integer.class,
          Long.class,
          Double.class,
          Float.class,
          Short.class,
          Byte.class,
          Character.class,
          Boolean.class,
          BigDecimal.class,
          BigInteger.class,
          Number.class,
          Map.class,
          List.class,
          Set.class,
          int[].class,
          String[].class,
          Object[].class,
          Date.class,
          Locale.class,
          Instant.class,
          java.util.UUID.class,
          java.util.BitSet.class,
          java.util.Calendar.class,
          java.net.URI.class,
          Sample.class,
          Sample.Size.class,
          Sample[].class);

  private static final int ROOM = 4096;
  private static final int FILES = 4;
  private static final List<Path> SCRATCH = new ArrayList<>();
  private static int nextFile;

  private static final List<Long> EDGES =
      List.of(0L, 1L << 5, 1L << 7, 1L << 8, 1L << 15, 1L << 16, 1L << 31, 1L << 32, 1L << 63);
  private static final List<Double> REALS =
      List.of(0.5, -0.0, 1e-9, 1e21, Double.MAX_VALUE, Double.NaN, Double.NEGATIVE_INFINITY);
  private static final Map<Class<?>, List<?>> OPTIONS =
      Map.of(
          boolean.class,
          List.of(false, true),
          Charset.class,
          List.of(
              StandardCharsets.UTF_8,
              StandardCharsets.ISO_8859_1,
              StandardCharsets.US_ASCII,
              StandardCharsets.UTF_16),
          ByteOrder.class,
          List.of(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN),
          Locale.class,
          List.of(Locale.ROOT, Locale.GERMANY));

  /** How to make a value of bytes, and its source: %1$s is them as text, %2$s as an array. */
  private static final class Way {
    final Class<?> type;
    final Function<byte[], Object> maker;
    final String format;

    Way(Class<?> type, Function<byte[], Object> maker, String format) {
      this.type = type;
      this.maker = maker;
      this.format = format.replace("@", Source.nameOf(type));
    }

    Object make(byte[] bytes) {
      return Script.note(
          maker.apply(bytes),
          bytes,
          () -> new Term(type, it -> maker.apply(it.bytes), this::write));
    }

    private String write(Term term) {
      byte[] bytes = term.bytes == null ? new byte[0] : term.bytes;
      String array = Source.text(new String(bytes, StandardCharsets.ISO_8859_1));
      array += ".getBytes(`java.nio.charset.StandardCharsets`.ISO_8859_1)";
      return String.format(format, Source.text(decode(bytes)), array);
    }
  }

  private static final String STREAM = "new `java.io.ByteArrayInputStream`(%2$s)";
  private static final String READER = "new `java.io.StringReader`(%1$s)";
  private static final String SINK = "new `java.io.ByteArrayOutputStream`()";
  private static final String CHANNEL = "`java.nio.channels.Channels`.newChannel(";
  private static final String FILE =
      "`java.nio.file.Files`.write(`java.nio.file.Files`.createTempFile(\"input\", null), %2$s)";

  // A parameter gets the first way of a list that fits it. "@" stands for the way's own type.

  private static final List<Way> INPUTS =
      List.of(
          new Way(String.class, Values::decode, "%1$s"),
          new Way(byte[].class, byte[]::clone, "%2$s"),
          new Way(char[].class, it -> decode(it).toCharArray(), "%1$s.toCharArray()"),
          new Way(ByteBuffer.class, it -> ByteBuffer.wrap(it.clone()), "@.wrap(%2$s)"),
          new Way(ByteArrayInputStream.class, Values::stream, STREAM),
          new Way(
              BufferedInputStream.class,
              it -> new BufferedInputStream(stream(it)),
              "new @(" + STREAM + ")"),
          new Way(
              DataInputStream.class,
              it -> new DataInputStream(stream(it)),
              "new @(" + STREAM + ")"),
          new Way(
              PushbackInputStream.class,
              it -> new PushbackInputStream(stream(it), 64),
              "new @(" + STREAM + ", 64)"),
          new Way(
              ReadableByteChannel.class,
              it -> Channels.newChannel(stream(it)),
              CHANNEL + STREAM + ")"),
          new Way(StringReader.class, Values::reader, READER),
          new Way(
              BufferedReader.class, it -> new BufferedReader(reader(it)), "new @(" + READER + ")"),
          new Way(
              PushbackReader.class,
              it -> new PushbackReader(reader(it), 64),
              "new @(" + READER + ", 64)"),
          new Way(
              InputStreamReader.class,
              it -> new InputStreamReader(stream(it), StandardCharsets.UTF_8),
              "new @(" + STREAM + ", \"UTF-8\")"),
          new Way(
              CharBuffer.class,
              it -> CharBuffer.wrap(decode(it).toCharArray()),
              "@.wrap(%1$s.toCharArray())"));

  private static final List<Way> FILE_NAMES =
      List.of(
          new Way(String.class, it -> scratch(it).toString(), FILE + ".toString()"),
          new Way(Path.class, Values::scratch, FILE),
          new Way(File.class, it -> scratch(it).toFile(), FILE + ".toFile()"));

  private static final List<Way> OUTPUTS =
      List.of(
          new Way(byte[].class, it -> new byte[ROOM], "new byte[" + ROOM + "]"),
          new Way(char[].class, it -> new char[ROOM], "new char[" + ROOM + "]"),
          new Way(ByteBuffer.class, it -> ByteBuffer.allocate(ROOM), "@.allocate(" + ROOM + ")"),
          new Way(StringWriter.class, it -> new StringWriter(), "new @()"),
          new Way(StringBuilder.class, it -> new StringBuilder(), "new @()"),
          new Way(StringBuffer.class, it -> new StringBuffer(), "new @()"),
          new Way(CharBuffer.class, it -> CharBuffer.allocate(ROOM), "@.allocate(" + ROOM + ")"),
          new Way(
              PrintWriter.class,
              it -> new PrintWriter(new StringWriter()),
              "new @(new `java.io.StringWriter`())"),
          new Way(ByteArrayOutputStream.class, it -> new ByteArrayOutputStream(), SINK),
          new Way(
              DataOutputStream.class,
              it -> new DataOutputStream(new ByteArrayOutputStream()),
              "new @(" + SINK + ")"),
          new Way(
              PrintStream.class,
              it -> new PrintStream(new ByteArrayOutputStream()),
              "new @(" + SINK + ")"),
          new Way(
              WritableByteChannel.class,
              it -> Channels.newChannel(new ByteArrayOutputStream()),
              CHANNEL + SINK + ")"));

  private Values() {}

  /** The bytes as text, a buffer or a stream. */
  public static <T> T input(Class<T> type, byte[] bytes) {
    return type.cast(firstFitting(INPUTS, type).make(bytes));
  }

  /** A temporary file with the bytes, as a File, a Path or a String. */
  public static <T> T file(Class<T> type, byte[] bytes) {
    return type.cast(firstFitting(FILE_NAMES, type).make(bytes));
  }

  /** A few are used in turn. */
  private static Path scratch(byte[] bytes) {
    try {
      if (SCRATCH.size() < FILES) {
        SCRATCH.add(Files.createTempFile("input", null));
        SCRATCH.get(SCRATCH.size() - 1).toFile().deleteOnExit();
      }
      nextFile = (nextFile + 1) % SCRATCH.size();
      Path path = SCRATCH.get(nextFile);
      // Some file systems go to the disk for a file that is emptied first.
      try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
        file.write(bytes);
        file.setLength(bytes.length);
      }
      // Script knows a value by its identity.
      return Path.of(path.toString());
    } catch (IOException unwritable) {
      throw new UncheckedIOException(unwritable);
    }
  }

  static Object output(Class<?> type) {
    return firstFitting(OUTPUTS, type).make(null);
  }

  private static Way firstFitting(List<Way> ways, Class<?> type) {
    for (Way way : ways) {
      if (type.isAssignableFrom(way.type)) {
        return way;
      }
    }
    throw new IllegalArgumentException("No " + type + " can be made; correct its row.");
  }

  private static String decode(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static ByteArrayInputStream stream(byte[] bytes) {
    return new ByteArrayInputStream(bytes);
  }

  private static StringReader reader(byte[] bytes) {
    return new StringReader(decode(bytes));
  }

  /** -1 for a stream. */
  static int lengthOf(Object buffer) {
    if (buffer instanceof CharSequence) {
      return ((CharSequence) buffer).length();
    }
    if (buffer instanceof Buffer) {
      return ((Buffer) buffer).remaining();
    }
    return buffer.getClass().isArray() ? Array.getLength(buffer) : -1;
  }

  static Object option(Class<?> type, Choices choices) {
    List<?> values = type.isEnum() ? List.of(type.getEnumConstants()) : OPTIONS.get(type);
    return values == null || values.isEmpty() ? null : choices.among(values);
  }

  static Object number(Class<?> type, long value) {
    if (type == int.class || type == Integer.class) {
      return (int) value;
    } else if (type == short.class || type == Short.class) {
      return (short) value;
    } else if (type == byte.class || type == Byte.class) {
      return (byte) value;
    } else if (type == char.class || type == Character.class) {
      return (char) value;
    } else if (type == float.class || type == Float.class) {
      return (float) value;
    } else if (type == double.class || type == Double.class) {
      return (double) value;
    }
    return type == long.class || type.isAssignableFrom(Long.class) ? (Object) value : null;
  }

  /** A small one, or one beside a power of two. */
  static Object anyNumber(Class<?> type, Choices choices) {
    Object zero = number(type, 0);
    if ((zero instanceof Double || zero instanceof Float) && choices.oneIn(2)) {
      Double real = choices.among(REALS);
      return zero instanceof Double ? (Object) real : (Object) real.floatValue();
    }
    long edge = choices.among(EDGES) + choices.below(3) - 1;
    return number(type, choices.oneIn(3) ? choices.below(128) : choices.oneIn(3) ? -edge : edge);
  }

  static Object scalar(Class<?> type, Choices choices, Supplier<String> words) {
    if (type == String.class || type == CharSequence.class) {
      return words.get();
    } else if (type == Boolean.class) {
      return choices.oneIn(2);
    } else if (type == BigInteger.class) {
      return BigInteger.valueOf(choices.bits()).shiftLeft(choices.below(100) - 63);
    } else if (type == BigDecimal.class) {
      return BigDecimal.valueOf(choices.bits() >> choices.below(64), choices.below(20) - 5);
    } else if (type == Instant.class) {
      return Instant.ofEpochSecond(choices.bits() >> (20 + choices.below(44)), choices.below(2));
    } else if (type == Date.class) {
      return new Date(choices.bits() >> 22);
    } else if (type == Pattern.class) {
      return Pattern.compile("[a-z]");
    } else if (type == Sample.class) {
      return new Sample();
    } else if (type == Enum.class) {
      return Sample.Size.LARGE;
    }
    return type.isInterface() || number(type, 0) == null ? null : anyNumber(type, choices);
  }

  /** One of the instances that a class keeps in its public constants. */
  static Object constantOf(Class<?> type, Choices choices) {
    List<Field> fields = new ArrayList<>(List.of(type.getFields()));
    fields.removeIf(
        it -> !Modifier.isStatic(it.getModifiers()) || !type.isAssignableFrom(it.getType()));
    try {
      Field field = fields.isEmpty() ? null : choices.among(fields);
      Object value = field == null ? null : field.get(null);
      return Script.note(
          value,
          null,
          () -> new Term(type, it -> value, it -> Source.nameOf(type) + "." + field.getName()));
    } catch (IllegalAccessException | LinkageError hidden) {
      return null;
    }
  }
}
