package sherpa;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.Frame;
import org.objectweb.asm.tree.analysis.SourceInterpreter;
import org.objectweb.asm.tree.analysis.SourceValue;

/** Follows each parameter through the bytecode and into callees, and draws the call graph. */
final class Flow implements Opcodes {
  /** What a JDK method does with its first argument. */
  private static final Map<String, Pattern> USES =
      Map.of(
          "path",
          Pattern.compile(
              "java/io/(File\\w*|RandomAccessFile)\\.<init>|java/nio/file/Paths?\\.(get|of)"
                  + "|java/net/(URL|Socket|InetSocketAddress)\\.<init>|.*/Class\\.forName"
                  + "|.*\\.getResource(AsStream)?|java/util/zip/ZipFile\\.<init>"),
          "format",
          Pattern.compile("java/util/regex/Pattern\\.(compile|matches)|.*/String\\.format"),
          "index",
          Pattern.compile("java/.*(List\\.(get|set|remove)|\\.(charAt|substring))"),
          "sizes",
          Pattern.compile("java/.*(\\.(allocate\\w*|repeat|ensureCapacity|setLength))"));

  private static final Map<String, Pattern> EFFECTS =
      Map.of(
          "exits",
          Pattern.compile("java/lang/(System\\.exit|Runtime\\.(exit|halt))"),
          "waits",
          Pattern.compile(
              "java/lang/Thread\\.(sleep|start)|java/net/(\\w*Socket\\.|URL\\.open|http/)"
                  + ".*|java/net/\\w*URLConnection\\..*|java/util/concurrent/Executors\\..*"),
          "destroys",
          Pattern.compile(
              "java/lang/(ProcessBuilder\\.start|Runtime\\.exec)|java/io/File\\.(delete|renameTo)"
                  + "|java/nio/file/Files\\.(delete\\w*|move)"));

  private static final Pattern COMPARES =
      Pattern.compile("(equals|startsWith|endsWith|contains|indexOf|match|expect|consume).*");

  private final Library library;

  /** The strings that the code compares something with, and then its others. */
  private final Set<String> compared = new LinkedHashSet<>();

  private final Set<String> mentioned = new LinkedHashSet<>();

  Flow(Library library) throws AnalyzerException {
    this.library = library;
    for (Routine routine : library.routines()) {
      Frame<SourceValue>[] frames =
          new Analyzer<>(new SourceInterpreter()).analyze(routine.owner.name, routine.method);
      for (int i = 0; i < frames.length; i++) {
        if (frames[i] != null) {
          visit(routine, routine.method.instructions.get(i), frames[i]);
        }
      }
      if (routine.has(ACC_ABSTRACT)) {
        dispatch(routine);
      }
    }
    boolean changed = true;
    while (changed) {
      changed = spread();
    }
  }

  Set<String> literals() {
    Set<String> all = new LinkedHashSet<>(compared);
    all.addAll(mentioned);
    return all;
  }

  private boolean spread() {
    boolean changed = false;
    for (Routine routine : library.routines()) {
      for (Routine callee : routine.namedCalls) {
        changed |= routine.effects.addAll(callee.effects);
      }
      for (Routine.Parameter parameter : routine.parameters) {
        for (Routine.Parameter next : parameter.passedTo) {
          changed |= parameter.uses.addAll(next.uses);
        }
      }
    }
    return changed;
  }

  private void visit(Routine routine, AbstractInsnNode node, Frame<SourceValue> frame) {
    int code = node.getOpcode();
    if (node instanceof JumpInsnNode && code != GOTO) {
      routine.complexity++;
    } else if (node instanceof TableSwitchInsnNode table) {
      routine.complexity += Set.copyOf(table.labels).size();
    } else if (node instanceof LookupSwitchInsnNode lookup) {
      routine.complexity += Set.copyOf(lookup.labels).size();
    } else if (node instanceof LdcInsnNode constant && constant.cst instanceof String text) {
      mentioned.add(text);
    } else if (node instanceof MethodInsnNode call && call.owner.equals("sherpa/Brakes")) {
      if (call.name.equals("allocate")) {
        use(routine, operand(frame, 1), "sizes");
      }
    } else if (node instanceof MethodInsnNode call) {
      visitCall(routine, call, frame);
    } else if (node instanceof InvokeDynamicInsnNode dynamic) {
      for (Object argument : dynamic.bsmArgs) {
        if (argument instanceof Handle lambda) {
          link(routine, lambda.getOwner(), lambda.getName(), lambda.getDesc());
        }
      }
    } else if (code >= IALOAD && code <= SALOAD) {
      use(routine, operand(frame, 0), "index");
      use(routine, operand(frame, 1), "read");
    } else if (code >= IASTORE && code <= SASTORE) {
      use(routine, operand(frame, 1), "index");
      use(routine, operand(frame, 2), "written");
    } else if (code == PUTFIELD || code == PUTSTATIC) {
      use(routine, operand(frame, 0), code == PUTFIELD ? "kept" : "published");
    }
  }

  private void visitCall(Routine routine, MethodInsnNode call, Frame<SourceValue> frame) {
    String name = call.owner + "." + call.name;
    List<Routine> callees = link(routine, call.owner, call.name, call.desc);
    if (call.getOpcode() == INVOKEVIRTUAL || call.getOpcode() == INVOKEINTERFACE) {
      routine.calls.addAll(library.overriders(call.owner, call.name, call.desc));
    }
    routine.effects.addAll(matching(EFFECTS, name));

    int count = Type.getArgumentCount(call.desc);
    for (int i = 0; i < count; i++) {
      SourceValue argument = operand(frame, count - 1 - i);
      for (Routine.Parameter own : parametersIn(routine, argument)) {
        own.uses.addAll(i == 0 ? matching(USES, name) : List.of());
        if (name.equals("java/lang/System.arraycopy") && (i == 0 || i == 2)) {
          own.uses.add(i == 0 ? "read" : "written");
        }
        for (Routine callee : callees) {
          own.passedTo.add(callee.parameters.get(i));
        }
      }
      Object constant = constantIn(argument);
      if (constant instanceof String text && COMPARES.matcher(call.name).matches()) {
        compared.add(text);
      } else if (constant instanceof Integer number && !callees.isEmpty()) {
        callees.get(0).parameters.get(i).values.add(number.toString());
      }
    }
  }

  /** Returns the one declaration that the call names, or none if it is not the library's. */
  private List<Routine> link(Routine caller, String owner, String name, String descriptor) {
    List<Routine> named = library.declarations(owner, name, descriptor).stream().limit(1).toList();
    caller.calls.addAll(named);
    caller.namedCalls.addAll(named);
    return named;
  }

  /** An abstract method does what those do that implement it. */
  private void dispatch(Routine routine) {
    for (Routine overrider :
        library.overriders(routine.owner.name, routine.method.name, routine.method.desc)) {
      routine.calls.add(overrider);
      routine.namedCalls.add(overrider);
      for (int i = 0; i < routine.parameters.size(); i++) {
        routine.parameters.get(i).passedTo.add(overrider.parameters.get(i));
      }
    }
  }

  private static List<String> matching(Map<String, Pattern> table, String name) {
    return name.startsWith("java/")
        ? table.keySet().stream().filter(key -> table.get(key).matcher(name).matches()).toList()
        : List.of();
  }

  private static SourceValue operand(Frame<SourceValue> frame, int fromTop) {
    return frame.getStack(frame.getStackSize() - 1 - fromTop);
  }

  private static void use(Routine routine, SourceValue value, String use) {
    parametersIn(routine, value).forEach(parameter -> parameter.uses.add(use));
  }

  private static List<Routine.Parameter> parametersIn(Routine routine, SourceValue value) {
    List<Routine.Parameter> found = new ArrayList<>();
    for (AbstractInsnNode source : value.insns) {
      if (source instanceof VarInsnNode load) {
        int slot = routine.has(ACC_STATIC) ? 0 : 1;
        Type[] types = Type.getArgumentTypes(routine.method.desc);
        for (int i = 0; i < types.length; slot += types[i++].getSize()) {
          if (slot == load.var) {
            found.add(routine.parameters.get(i));
          }
        }
      }
    }
    return found;
  }

  private static Object constantIn(SourceValue value) {
    AbstractInsnNode source = value.insns.size() == 1 ? value.insns.iterator().next() : null;
    if (source instanceof LdcInsnNode constant) {
      return constant.cst;
    }
    if (source instanceof IntInsnNode small && small.getOpcode() != NEWARRAY) {
      return small.operand;
    }
    int code = source == null ? NOP : source.getOpcode();
    return code >= ICONST_M1 && code <= ICONST_5 ? Integer.valueOf(code - ICONST_0) : null;
  }
}
