package sherpa;

import com.grack.nanojson.JsonArray;
import com.grack.nanojson.JsonObject;
import com.grack.nanojson.JsonParser;
import com.grack.nanojson.JsonParserException;
import com.grack.nanojson.JsonWriter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/**
 * Writes api.json from a library's class files and Javadoc. It loads none of the classes.
 *
 * <p>The request has "root" (the checkout), "jar", "sources" and the public "packages".
 */
public final class Index implements Opcodes {
  private static final int MAX_PARAMETERS = 32;
  private static final int MAX_COMMENT_CHARACTERS = 1000;
  private static final int MAX_LITERALS = 2000;
  private static final int MAX_LITERAL_CHARACTERS = 64;

  /** These would excuse any fault at all. */
  private static final Set<String> TOO_BROAD =
      Set.of("Throwable", "Exception", "RuntimeException", "Error");

  private final String root;
  private final Set<Object> packages;
  private final Library library;
  private final Flow flow;
  private final Manual manual;

  private Index(JsonObject request) throws IOException, AnalyzerException {
    root = request.getString("root") + "/";
    packages = Set.copyOf(request.getArray("packages"));
    library = new Library(request.getString("jar"));
    flow = new Flow(library);
    List<String> sources = request.getArray("sources").stream().map(String::valueOf).toList();
    manual = new Manual(sources, Path.of(root));
  }

  public static void main(String[] arguments)
      throws IOException, AnalyzerException, JsonParserException {
    Index index = new Index(JsonParser.object().from(Files.readString(Path.of(arguments[0]))));
    Files.write(
        Path.of(arguments[1]), JsonWriter.string(index.api()).getBytes(StandardCharsets.UTF_8));
  }

  private JsonObject api() {
    JsonArray functions = new JsonArray();
    JsonArray records = new JsonArray();
    for (ClassNode type : library.classes()) {
      if (isPublic(type.name) && !library.isA(type.name, "java/lang/Throwable")) {
        records.add(record(type));
        offeredBy(type).forEach(routine -> functions.add(function(type, routine)));
      }
    }
    JsonObject api = new JsonObject();
    api.put("language", "java");
    api.put("functions", functions);
    api.put("records", records);
    api.put("routines", library.routines().stream().map(this::routine).toList());
    api.put(
        "literals",
        flow.literals().stream()
            .filter(text -> !text.isEmpty() && text.length() <= MAX_LITERAL_CHARACTERS)
            .limit(MAX_LITERALS)
            .map(Index::escaped)
            .toList());
    return api;
  }

  private boolean isPublic(String name) {
    String folder = name.substring(0, Math.max(name.lastIndexOf('/'), 0));
    return library.find(name) != null
        && library.isVisible(name)
        && (library.find(name).access & ACC_ANNOTATION) == 0
        && packages.contains(folder.replace('/', '.'));
  }

  /** Its own public methods, and those that it inherits from a class that users cannot name. */
  private List<Routine> offeredBy(ClassNode type) {
    List<String> owners = new ArrayList<>(List.of(type.name));
    library.ancestors(type.name).stream()
        .filter(name -> library.find(name) != null && !isPublic(name))
        .forEach(owners::add);
    boolean isConcrete = (type.access & (ACC_ABSTRACT | ACC_ENUM)) == 0;
    Set<String> seen = new HashSet<>();
    List<Routine> offered = new ArrayList<>();
    for (String owner : owners) {
      for (MethodNode method : library.find(owner).methods) {
        Routine routine = library.declarations(owner, method.name, method.desc).get(0);
        boolean isInherited = !owner.equals(type.name);
        if (routine.has(ACC_PUBLIC)
            && !routine.has(ACC_SYNTHETIC)
            && !(routine.isConstructor() && (isInherited || !isConcrete))
            && !(routine.has(ACC_STATIC) && (isInherited || isOfEveryEnum(routine)))
            && routine.parameters.size() <= MAX_PARAMETERS
            && new Signature(library, routine).isVisible()
            && seen.add(method.name + method.desc.substring(0, method.desc.indexOf(')')))) {
          offered.add(routine);
        }
      }
    }
    return offered;
  }

  private static boolean isOfEveryEnum(Routine routine) {
    String signature = routine.method.name + routine.method.desc;
    return (routine.owner.access & ACC_ENUM) != 0
        && (signature.startsWith("values()")
            || signature.startsWith("valueOf(Ljava/lang/String;)"));
  }

  private JsonObject record(ClassNode type) {
    JsonObject row = new JsonObject();
    row.put("name", Library.sourceName(type.name));
    row.put("is_complete", (type.access & ACC_INTERFACE) == 0);
    row.put("is_class", true);
    row.put("ancestors", library.ancestors(type.name).stream().map(Library::sourceName).toList());
    return row;
  }

  private JsonObject function(ClassNode type, Routine routine) {
    MethodNode method = routine.method;
    Signature signature = new Signature(library, routine);
    String name = Library.functionName(type.name, method.name);
    List<Routine> declarations = library.declarations(routine.owner.name, method.name, method.desc);
    String comment = printable(manual.of(routine).comment());
    for (int i = 1; i < declarations.size() && comment.isEmpty(); i++) {
      comment = printable(manual.of(declarations.get(i)).comment());
    }

    JsonObject row = new JsonObject();
    row.put("name", name);
    row.put("prototype", prototype(type, routine));
    row.put("comment", comment);
    row.put("file", fileOf(routine));
    row.put("line", Math.max(manual.of(routine).line(), 1));
    row.put(
        "form",
        routine.isConstructor() ? "constructor" : routine.has(ACC_STATIC) ? "function" : "method");
    row.put("receiver", Library.sourceName(type.name));
    row.put("is_variadic", routine.has(ACC_VARARGS));
    row.put("is_deprecated", routine.has(ACC_DEPRECATED));
    row.put("parameters", signature.parameters());
    row.put(
        "result",
        signature.describe(
            routine.isConstructor()
                ? Type.getObjectType(type.name)
                : Type.getReturnType(method.desc)));
    row.put("routine", routine.position);
    row.put("reach", routine.reach(library.routines().size()));
    row.put("effects", routine.effects);
    row.put("examples", manual.examples(Library.simpleName(type.name), Library.simpleName(name)));
    row.put("exceptions", exceptions(type, declarations));
    return row;
  }

  /** By their simple names, which is all that Javadoc gives. */
  private Set<String> exceptions(ClassNode type, List<Routine> declarations) {
    Set<String> names = new LinkedHashSet<>();
    for (Routine declaration : declarations) {
      declaration.method.exceptions.forEach(name -> names.add(Library.simpleName(name)));
      names.addAll(Manual.exceptionsIn(manual.of(declaration).comment()));
    }
    names.addAll(Manual.exceptionsIn(manual.ofClass(type.name).comment()));
    names.removeAll(TOO_BROAD);
    return names;
  }

  private static String prototype(ClassNode type, Routine routine) {
    String owner = Library.simpleName(type.name);
    String result = Library.simpleName(Type.getReturnType(routine.method.desc).getClassName());
    String head =
        routine.isConstructor()
            ? "new " + owner
            : (routine.has(ACC_STATIC) ? "static " : "")
                + result
                + " "
                + owner
                + "."
                + routine.method.name;
    StringJoiner text = new StringJoiner(", ", head + "(", ")");
    Type[] types = Type.getArgumentTypes(routine.method.desc);
    for (int i = 0; i < types.length; i++) {
      text.add(Library.simpleName(types[i].getClassName()) + " " + routine.parameterName(i));
    }
    return text.toString();
  }

  private JsonObject routine(Routine routine) {
    JsonObject row = new JsonObject();
    row.put("name", Library.functionName(routine.owner.name, routine.method.name));
    row.put("file", fileOf(routine));
    row.put("line", routine.line());
    row.put("complexity", routine.complexity);
    row.put("calls", routine.calls.stream().map(callee -> callee.position).toList());
    return row;
  }

  private String fileOf(Routine routine) {
    String path = String.valueOf(routine.owner.sourceFile);
    return path.startsWith(root) ? path.substring(root.length()) : path;
  }

  /** A comment may hold escapes for NUL and for half a character, which JSON's readers refuse. */
  private static String printable(String comment) {
    String start = comment.substring(0, Math.min(comment.length(), MAX_COMMENT_CHARACTERS));
    return start.replaceAll("[\\p{Cntrl}\\p{Cs}\\s]+", " ");
  }

  /** As a C literal, like those of the other languages. */
  private static String escaped(String text) {
    StringBuilder literal = new StringBuilder();
    for (byte unit : text.getBytes(StandardCharsets.UTF_8)) {
      boolean isPlain = unit >= ' ' && unit < 0x7f && "\"\\?".indexOf(unit) < 0;
      literal.append(isPlain ? String.valueOf((char) unit) : String.format("\\%03o", unit & 0xff));
    }
    return literal.toString();
  }
}
