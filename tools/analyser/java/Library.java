package sherpa;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InnerClassNode;
import org.objectweb.asm.tree.MethodNode;

/** The classes of a library, by their internal names, and how they are related. */
final class Library {
  private final Map<String, ClassNode> classes = new TreeMap<>();
  private final Map<String, Set<String>> ancestors = new HashMap<>();
  private final Map<String, List<ClassNode>> descendants = new HashMap<>();
  private final Map<String, Routine> routines = new LinkedHashMap<>();

  Library(String jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (entry.getName().endsWith(".class") && !entry.getName().startsWith("sherpa/")) {
          read(zip.getInputStream(entry));
        }
      }
    }
    for (ClassNode type : classes.values()) {
      for (String ancestor : ancestors(type.name)) {
        descendants.computeIfAbsent(ancestor, name -> new ArrayList<>()).add(type);
      }
      for (MethodNode method : type.methods) {
        Routine routine = new Routine(type, method, routines.size());
        routines.put(type.name + "." + method.name + method.desc, routine);
      }
    }
  }

  private void read(InputStream file) throws IOException {
    ClassNode type = new ClassNode();
    new ClassReader(file).accept(type, ClassReader.SKIP_FRAMES);
    classes.put(type.name, type);
  }

  /** The name by which source code knows a class. */
  static String sourceName(String internalName) {
    return internalName.replace('/', '.').replaceAll("(?<=\\w)\\$(?=\\w)", ".");
  }

  static String simpleName(String internalName) {
    String name = sourceName(internalName);
    return name.substring(name.lastIndexOf('.') + 1);
  }

  /** A constructor has the name of its class, and a lambda that of the method around it. */
  static String functionName(String owner, String method) {
    String name = method.replaceFirst("^lambda\\$(.+)\\$\\d+$", "$1");
    return sourceName(owner) + "." + (name.equals("<init>") ? simpleName(owner) : name);
  }

  Collection<ClassNode> classes() {
    return classes.values();
  }

  Collection<Routine> routines() {
    return routines.values();
  }

  /** Null for a class that is not the library's. */
  ClassNode find(String name) {
    return classes.get(name);
  }

  /** The nearest first. Those of the JDK are listed too. */
  Set<String> ancestors(String name) {
    Set<String> all = ancestors.get(name);
    if (all == null) {
      all = new LinkedHashSet<>(parents(name));
      for (String parent : List.copyOf(all)) {
        all.addAll(ancestors(parent));
      }
      ancestors.put(name, all);
    }
    return all;
  }

  private List<String> parents(String name) {
    try {
      ClassNode type = classes.get(name);
      if (type == null) {
        type = new ClassNode();
        new ClassReader(name).accept(type, ClassReader.SKIP_CODE);
      }
      List<String> parents = new ArrayList<>(type.interfaces);
      if (type.superName != null) {
        parents.add(0, type.superName);
      }
      return parents;
    } catch (IOException | IllegalArgumentException ofDependency) {
      return List.of();
    }
  }

  boolean isA(String name, String ancestor) {
    return name.equals(ancestor) || ancestors(name).contains(ancestor);
  }

  /** Whether code in another package can name the class. */
  boolean isVisible(String name) {
    ClassNode type = classes.get(name);
    if (type == null) {
      return true;
    }
    for (InnerClassNode inner : type.innerClasses) {
      if (inner.name.equals(name)) {
        return (inner.access & Opcodes.ACC_PUBLIC) != 0
            && inner.outerName != null
            && isVisible(inner.outerName);
      }
    }
    return (type.access & Opcodes.ACC_PUBLIC) != 0;
  }

  /** The method as a class has or inherits it, and then those that it overrides. */
  List<Routine> declarations(String owner, String name, String descriptor) {
    List<String> owners = new ArrayList<>(List.of(owner));
    if (!name.equals("<init>")) {
      owners.addAll(ancestors(owner));
    }
    return among(owners, name + descriptor);
  }

  /** What a virtual call may run in place of the declaration. A call on a JDK type has too many. */
  List<Routine> overriders(String owner, String name, String descriptor) {
    List<ClassNode> types = classes.containsKey(owner) ? descendants.get(owner) : null;
    return types == null
        ? List.of()
        : among(types.stream().map(type -> type.name).toList(), name + descriptor);
  }

  private List<Routine> among(List<String> owners, String signature) {
    List<Routine> found = new ArrayList<>();
    for (String owner : owners) {
      Routine routine = routines.get(owner + "." + signature);
      if (routine != null) {
        found.add(routine);
      }
    }
    return found;
  }
}
