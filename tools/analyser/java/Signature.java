package sherpa;

import com.grack.nanojson.JsonArray;
import com.grack.nanojson.JsonObject;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;

/** Concludes what a caller passes for each parameter: by its type, its use and then its name. */
final class Signature {
  private static final Set<String> SOURCES =
      Set.of(
          "java.io.InputStream",
          "java.io.BufferedInputStream",
          "java.io.ByteArrayInputStream",
          "java.io.DataInput",
          "java.io.DataInputStream",
          "java.io.PushbackInputStream",
          "java.io.Reader",
          "java.io.BufferedReader",
          "java.io.InputStreamReader",
          "java.io.StringReader",
          "java.io.PushbackReader",
          "java.lang.Readable",
          "java.nio.channels.ReadableByteChannel");
  private static final Set<String> SINKS =
      Set.of(
          "java.io.OutputStream",
          "java.io.ByteArrayOutputStream",
          "java.io.DataOutput",
          "java.io.DataOutputStream",
          "java.io.PrintStream",
          "java.io.Writer",
          "java.io.PrintWriter",
          "java.io.StringWriter",
          "java.lang.Appendable",
          "java.lang.StringBuilder",
          "java.lang.StringBuffer",
          "java.nio.channels.WritableByteChannel");

  /** The JDK's types that the operations harness has values of. */
  private static final String SUPPLIED =
      "java\\.lang\\.(Object|Class|Number|Boolean|Character|Byte|Short|Integer|Long|Float|Double"
          + "|Iterable|Enum|reflect\\.Type)|java\\.math\\.Big(Integer|Decimal)"
          + "|java\\.util\\.(Collection|List|Set|Map|Locale|Date|regex\\.Pattern)"
          + "|java\\.nio\\.(ByteOrder|charset\\.Charset)|java\\.time\\.Instant";

  private static final String PATH = "path|file|filename|filepath|pathname|dir|directory|folder";
  private static final String OUTSIDE = "command|cmd|host|hostname";
  private static final String INDEX =
      "index|idx|i|pos|position|offset|off|start|from|begin|row|col";
  private static final String LENGTH = "len|length|size|count|n|limit|end|to";

  private final Library library;
  private final Routine routine;
  private final Type[] types;

  Signature(Library library, Routine routine) {
    this.library = library;
    this.routine = routine;
    types = Type.getArgumentTypes(routine.method.desc);
  }

  /** Whether a caller can name all its types. */
  boolean isVisible() {
    return Stream.of(types)
        .map(type -> type.getSort() == Type.ARRAY ? type.getElementType() : type)
        .allMatch(
            type -> type.getSort() != Type.OBJECT || library.isVisible(type.getInternalName()));
  }

  JsonObject describe(Type type) {
    Type base = type.getSort() == Type.ARRAY ? type.getElementType() : type;
    return JsonObject.builder()
        .value("spelling", Library.sourceName(type.getClassName()))
        .value("base", Library.sourceName(base.getClassName()))
        .value("kind", kindOf(base))
        .value("pointers", type.getSort() == Type.ARRAY ? type.getDimensions() : 0)
        .done();
  }

  JsonArray parameters() {
    JsonArray rows = new JsonArray();
    // A wrong number for a class that uses Unsafe would corrupt the JVM.
    boolean isUnchecked =
        routine.owner.fields.stream().anyMatch(it -> it.desc.endsWith("/Unsafe;"));
    int buffer = -1;
    for (int i = 0; i < types.length; i++) {
      JsonObject row = new JsonObject();
      Routine.Parameter seen = routine.parameters.get(i);
      String role = roleOf(i);
      boolean isCount = types[i].getSort() == Type.INT || types[i].getSort() == Type.LONG;
      if (buffer >= 0 && isCount && endsIn(i, LENGTH)) {
        role = "length";
        row.put("partner", buffer);
        rows.getObject(buffer).put("partner", i);
      }
      // An offset may stand between a buffer and its length.
      if (Set.of("bytes", "string", "output").contains(role)) {
        buffer = i;
      } else if (!role.equals("index")) {
        buffer = -1;
      }
      if (isUnchecked && Set.of("index", "number").contains(role)) {
        role = "unknown";
      }
      row.put("name", routine.parameterName(i));
      row.put("role", role);
      row.put("type", describe(types[i]));
      row.put("uses", seen.uses);
      row.put("values", seen.values.stream().limit(8).toList());
      rows.add(row);
    }
    return rows;
  }

  private String kindOf(Type type) {
    String name = type.getClassName();
    ClassNode own = type.getSort() == Type.OBJECT ? library.find(type.getInternalName()) : null;
    return switch (name) {
      case "void" -> "void";
      case "boolean" -> "bool";
      case "char" -> "char";
      case "byte" -> "byte";
      case "short", "int", "long" -> "integer";
      case "float", "double" -> "real";
      case "java.lang.String", "java.lang.CharSequence" -> "container";
      case "java.nio.ByteBuffer", "java.nio.CharBuffer" -> "view";
      default -> {
        if (own != null) {
          yield (own.access & Opcodes.ACC_ENUM) != 0 ? "enum" : "record";
        }
        yield SOURCES.contains(name) || SINKS.contains(name) ? "stream" : "other";
      }
    };
  }

  private String roleOf(int index) {
    Type type = types[index];
    String name = type.getClassName();
    Set<String> uses = routine.parameters.get(index).uses;
    return switch (name) {
      case "byte[]", "java.nio.ByteBuffer" -> isWritten(index) ? "output" : "bytes";
      case "char[]", "java.nio.CharBuffer" -> isWritten(index) ? "output" : "string";
      case "java.io.File", "java.nio.file.Path" -> "path";
      case "java.lang.String", "java.lang.CharSequence" -> roleOfText(index);
      case "boolean" -> "choice";
      case "int", "long" -> uses.contains("index") || endsIn(index, INDEX) ? "index" : "number";
      case "byte", "char", "short", "float", "double" -> "number";
      default -> type.getSort() == Type.ARRAY ? "array" : roleOfObject(type);
    };
  }

  private String roleOfText(int index) {
    Set<String> uses = routine.parameters.get(index).uses;
    if (endsIn(index, OUTSIDE) || (uses.contains("path") && endsIn(index, "url|uri|name"))) {
      return endsIn(index, PATH) || routine.parameterName(index).matches("(?i).*file.*")
          ? "path"
          : "unknown";
    }
    // A "path" that reaches no file is one within a document.
    if (uses.contains("path")
        ? endsIn(index, PATH) || types.length == 1
        : endsIn(index, "filename")) {
      return "path";
    }
    return uses.contains("format") || endsIn(index, "regex|regexp") ? "format" : "string";
  }

  private String roleOfObject(Type type) {
    String name = type.getClassName();
    if (SOURCES.contains(name) || SINKS.contains(name)) {
      return SOURCES.contains(name) ? "stream" : "output";
    }
    if (name.startsWith("java.util.function.") || name.equals("java.util.Comparator")) {
      return "callback";
    }
    if (kindOf(type).equals("enum")) {
      return "choice";
    }
    return kindOf(type).equals("record") || name.matches(SUPPLIED) ? "object" : "unknown";
  }

  private boolean isWritten(int index) {
    Set<String> uses = routine.parameters.get(index).uses;
    boolean fills = routine.method.name.equals("read") && !routine.has(Opcodes.ACC_STATIC);
    return !uses.contains("read")
        && (uses.contains("written")
            || endsIn(index, "out|output|dst|dest|destination|target")
            || (fills && Type.getReturnType(routine.method.desc) == Type.INT_TYPE));
  }

  /** Whether the last word of the parameter's name is one of these. */
  private boolean endsIn(int index, String words) {
    List<String> parts = List.of(routine.parameterName(index).split("_|(?<=[a-z])(?=[A-Z])"));
    String whole = routine.parameterName(index).toLowerCase(Locale.ROOT);
    return whole.matches(words)
        || (!parts.isEmpty()
            && parts.get(parts.size() - 1).toLowerCase(Locale.ROOT).matches(words));
  }
}
