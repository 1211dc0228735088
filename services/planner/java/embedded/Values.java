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

  private static final int OUTPUT_SIZE = 4096;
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

  /** A parameter gets the first of these that fits it. */
  private static final Map<Class<?>, Function<byte[], Object>> INPUTS = new LinkedHashMap<>();

  private static final Map<Class<?>, Supplier<Object>> OUTPUTS = new LinkedHashMap<>();

  static {
    INPUTS.put(String.class, Values::decode);
    INPUTS.put(byte[].class, byte[]::clone);
    INPUTS.put(char[].class, bytes -> decode(bytes).toCharArray());
    INPUTS.put(ByteBuffer.class, bytes -> ByteBuffer.wrap(bytes.clone()));
    INPUTS.put(ByteArrayInputStream.class, ByteArrayInputStream::new);
    INPUTS.put(BufferedInputStream.class, it -> new BufferedInputStream(stream(it)));
    INPUTS.put(DataInputStream.class, it -> new DataInputStream(stream(it)));
    INPUTS.put(PushbackInputStream.class, it -> new PushbackInputStream(stream(it), 64));
    INPUTS.put(ReadableByteChannel.class, it -> Channels.newChannel(stream(it)));
    INPUTS.put(StringReader.class, it -> new StringReader(decode(it)));
    INPUTS.put(BufferedReader.class, it -> new BufferedReader(new StringReader(decode(it))));
    INPUTS.put(PushbackReader.class, it -> new PushbackReader(new StringReader(decode(it)), 64));
    INPUTS.put(
        InputStreamReader.class, it -> new InputStreamReader(stream(it), StandardCharsets.UTF_8));
    INPUTS.put(CharBuffer.class, bytes -> CharBuffer.wrap(decode(bytes).toCharArray()));

    OUTPUTS.put(byte[].class, () -> new byte[OUTPUT_SIZE]);
    OUTPUTS.put(char[].class, () -> new char[OUTPUT_SIZE]);
    OUTPUTS.put(ByteBuffer.class, () -> ByteBuffer.allocate(OUTPUT_SIZE));
    OUTPUTS.put(StringWriter.class, StringWriter::new);
    OUTPUTS.put(StringBuilder.class, StringBuilder::new);
    OUTPUTS.put(StringBuffer.class, StringBuffer::new);
    OUTPUTS.put(CharBuffer.class, () -> CharBuffer.allocate(OUTPUT_SIZE));
    OUTPUTS.put(PrintWriter.class, () -> new PrintWriter(new StringWriter()));
    OUTPUTS.put(ByteArrayOutputStream.class, ByteArrayOutputStream::new);
    OUTPUTS.put(DataOutputStream.class, () -> new DataOutputStream(new ByteArrayOutputStream()));
    OUTPUTS.put(PrintStream.class, () -> new PrintStream(new ByteArrayOutputStream()));
    OUTPUTS.put(WritableByteChannel.class, () -> Channels.newChannel(new ByteArrayOutputStream()));
  }

  private Values() {}

  /** The bytes as text, a buffer or a stream. */
  public static <T> T input(Class<T> type, byte[] bytes) {
    return type.cast(firstFitting(INPUTS, type).apply(bytes));
  }

  /** A temporary file with the bytes, as a File, a Path or a String. A few are used in turn. */
  public static <T> T file(Class<T> type, byte[] bytes) {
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
      return type.cast(
          type == Path.class ? path : type == File.class ? path.toFile() : path.toString());
    } catch (IOException unwritable) {
      throw new UncheckedIOException(unwritable);
    }
  }

  static Object output(Class<?> type) {
    return firstFitting(OUTPUTS, type).get();
  }

  private static <T> T firstFitting(Map<Class<?>, T> table, Class<?> type) {
    for (Map.Entry<Class<?>, T> row : table.entrySet()) {
      if (type.isAssignableFrom(row.getKey())) {
        return row.getValue();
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
      return fields.isEmpty() ? null : choices.among(fields).get(null);
    } catch (IllegalAccessException | LinkageError hidden) {
      return null;
    }
  }
}
