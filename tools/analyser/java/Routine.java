package sherpa;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/** A method of the library, with what {@link Flow} has seen of it. The words are api.json's. */
final class Routine {
  /** What is done with one parameter, and what the library's own callers pass for it. */
  static final class Parameter {
    final Set<String> uses = new TreeSet<>();
    final Set<String> values = new LinkedHashSet<>();
    final List<Parameter> passedTo = new ArrayList<>();
  }

  final ClassNode owner;
  final MethodNode method;
  final int position;
  final List<Parameter> parameters = new ArrayList<>();
  final Set<Routine> calls = new LinkedHashSet<>();

  /** Those among the calls that are named in the code, and not only possible. */
  final Set<Routine> namedCalls = new LinkedHashSet<>();

  final Set<String> effects = new TreeSet<>();
  int complexity = 1;

  Routine(ClassNode owner, MethodNode method, int position) {
    this.owner = owner;
    this.method = method;
    this.position = position;
    for (int i = 0; i < Type.getArgumentCount(method.desc); i++) {
      parameters.add(new Parameter());
    }
  }

  boolean has(int access) {
    return (method.access & access) != 0;
  }

  boolean isConstructor() {
    return method.name.equals("<init>");
  }

  /** Of its first statement; 0 if it has none. */
  int line() {
    for (AbstractInsnNode node : method.instructions) {
      if (node instanceof LineNumberNode line) {
        return line.line;
      }
    }
    return 0;
  }

  String parameterName(int index) {
    boolean isKnown = method.parameters != null && method.parameters.get(index).name != null;
    return isKnown ? method.parameters.get(index).name : "";
  }

  /** The complexity of all that it can call, with its own. */
  int reach(int routines) {
    boolean[] seen = new boolean[routines];
    Deque<Routine> waiting = new ArrayDeque<>(List.of(this));
    seen[position] = true;
    int sum = 0;
    while (!waiting.isEmpty()) {
      Routine next = waiting.pop();
      sum += next.complexity;
      for (Routine callee : next.calls) {
        if (!seen[callee.position]) {
          seen[callee.position] = true;
          waiting.push(callee);
        }
      }
    }
    return sum;
  }
}
