package sherpa;

import com.grack.nanojson.JsonArray;
import com.grack.nanojson.JsonObject;
import com.grack.nanojson.JsonParser;
import com.grack.nanojson.JsonParserException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Makes a jar in which each class names its source by the whole path. A stack trace then shows
 * whose code a frame is, as one from a sanitizer does.
 *
 * <p>With "has_brakes", each loop and each new array calls {@link Brakes}. The request has "jar",
 * "classes", "resources", and "files": from a name such as "org/x/A.java" to its "path", and to the
 * numbers that its "lines" should have, if they differ. With a "traced_entry", every line reports
 * to {@link Lines}, a method of that name marks where an input begins and ends, and the lines are
 * listed in a file beside the jar.
 */
public final class Pack {
  private final JsonObject files;
  private final String tracedEntry;
  private final boolean hasBrakes;
  private final List<String> listing = new ArrayList<>();

  private Pack(JsonObject request) {
    files = request.getObject("files");
    tracedEntry = request.getString("traced_entry");
    hasBrakes = request.getBoolean("has_brakes");
  }

  public static void main(String[] arguments) throws IOException, JsonParserException {
    JsonObject request = JsonParser.object().from(Files.readString(Path.of(arguments[0])));
    Pack pack = new Pack(request);
    Map<String, byte[]> entries = new LinkedHashMap<>();
    for (Object folder : request.getArray("resources")) {
      gather(Path.of((String) folder), entries);
    }
    entries.keySet().removeIf(name -> name.matches("(.*/)?\\..*|.*\\.(java|class|jar)"));
    gather(Path.of(request.getString("classes")), entries);
    entries.replaceAll((name, bytes) -> name.endsWith(".class") ? pack.rewrite(bytes) : bytes);

    if (pack.hasBrakes) {
      try (InputStream brakes = Pack.class.getResourceAsStream("Brakes.class")) {
        entries.put("sherpa/Brakes.class", brakes.readAllBytes());
      }
    }

    String jar = request.getString("jar");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(Path.of(jar)))) {
      zip.setLevel(Deflater.BEST_SPEED);
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue());
      }
    }
    if (pack.tracedEntry != null) {
      Files.write(Path.of(jar + ".lines"), pack.listing);
    }
  }

  private static void gather(Path folder, Map<String, byte[]> entries) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.sorted().toList()) {
        if (Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
          entries.put(folder.relativize(path).toString(), Files.readAllBytes(path));
        }
      }
    }
  }

  private byte[] rewrite(byte[] bytes) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, 0);
    String folder = type.name.substring(0, type.name.lastIndexOf('/') + 1);
    JsonObject file = files.getObject(folder + type.sourceFile);
    if (file == null) {
      return bytes;
    }
    type.sourceFile = file.getString("path");
    for (MethodNode method : type.methods) {
      renumber(method, file.getArray("lines"));
      if (hasBrakes && !method.name.equals("<clinit>")) {
        addBrakes(method.instructions);
      }
      if (tracedEntry != null && !method.name.equals("<clinit>")) {
        trace(type, method);
      }
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }

  private static void renumber(MethodNode method, JsonArray numbers) {
    for (AbstractInsnNode node : method.instructions) {
      if (node instanceof LineNumberNode line && line.line <= numbers.size()) {
        line.line = numbers.getInt(line.line - 1);
      }
    }
  }

  private static void addBrakes(InsnList code) {
    Set<AbstractInsnNode> passed = new HashSet<>();
    for (AbstractInsnNode node : code.toArray()) {
      passed.add(node);
      if (node instanceof JumpInsnNode jump && passed.contains(jump.label)) {
        code.insertBefore(
            jump, new MethodInsnNode(Opcodes.INVOKESTATIC, "sherpa/Brakes", "turn", "()V"));
      } else if (node.getOpcode() == Opcodes.NEWARRAY || node.getOpcode() == Opcodes.ANEWARRAY) {
        // The low bits of a primitive type's code are the logarithm of its size.
        int type = node instanceof IntInsnNode primitive ? primitive.operand : Opcodes.T_INT;
        int bytes = 1 << (type & 3);
        code.insertBefore(node, new IntInsnNode(Opcodes.BIPUSH, bytes));
        code.insertBefore(
            node, new MethodInsnNode(Opcodes.INVOKESTATIC, "sherpa/Brakes", "allocate", "(II)I"));
      }
    }
  }

  private void trace(ClassNode type, MethodNode method) {
    boolean isEntry = method.name.equals(tracedEntry);
    InsnList code = method.instructions;
    int first = 0;
    int pending = 0;
    for (AbstractInsnNode node : code.toArray()) {
      if (node instanceof LineNumberNode line) {
        pending = line.line;
        first = first == 0 ? pending : first;
      } else if (pending > 0 && node.getOpcode() >= 0) {
        String place = pending + ":" + type.sourceFile;
        InsnList report = new InsnList();
        report.add(new LdcInsnNode(place));
        report.add(call("run", "(Ljava/lang/String;)V"));
        // A stack map knows an uninitialised object by the position of its NEW.
        if (node.getOpcode() == Opcodes.NEW) {
          code.insert(node, report);
        } else {
          code.insertBefore(node, report);
        }
        listing.add(Library.functionName(type.name, method.name) + " " + first + " " + place);
        pending = 0;
      }
      if (isEntry && node.getOpcode() == Opcodes.RETURN) {
        code.insertBefore(node, call("end", "()V"));
      }
    }
    if (isEntry) {
      code.insert(call("begin", "()V"));
    }
  }

  private static MethodInsnNode call(String name, String descriptor) {
    return new MethodInsnNode(Opcodes.INVOKESTATIC, "sherpa/Lines", name, descriptor);
  }
}
