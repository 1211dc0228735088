package harness;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.lang.model.SourceVersion;

/**
 * Prints statements as straight-line Java. Until the last step a class is named in whole, between
 * backticks.
 */
final class Source {
  private static final int MAX_PERIOD = 8;
  private static final int MIN_REPEATED = 40;

  private final Map<Statement, Class<?>> types = new HashMap<>();

  private Source() {}

  /** Prints nothing if a value has no source, as an object that only a callback was shown. */
  static void print(List<Statement> statements) {
    Source source = new Source();
    source.declare(statements);
    if (statements.stream()
        .flatMap(it -> it.terms().stream())
        .anyMatch(it -> it.source() == null)) {
      return;
    }
    List<String> lines = new ArrayList<>();
    for (Statement statement : statements) {
      lines.add(source.lineOf(statement, statement == statements.get(statements.size() - 1)));
    }
    List<String> folded = new ArrayList<>();
    for (int at = 0, end = 1; at < lines.size(); at = end++) {
      while (end < lines.size() && lines.get(end).equals(lines.get(at))) {
        end++;
      }
      String loop = "for (int i = 0; i < " + (end - at) + "; i++) {\n    %s\n}";
      String line = lines.get(at);
      folded.add(end - at == 1 ? line : String.format(loop, line.replace("\n", "\n    ")));
    }
    printLines(folded);
  }

  /** Imports each class whose simple name is free. */
  static void printLines(List<String> lines) {
    Map<String, String> named = new HashMap<>(Map.of("Repro", "", "Test", ""));
    Set<String> imports = new TreeSet<>();
    String[] parts = String.join("\n", lines).split("`", -1);
    for (int i = 1; i < parts.length; i += 2) {
      String whole = parts[i];
      String simple = whole.substring(whole.lastIndexOf('.') + 1);
      if (named.computeIfAbsent(simple, it -> whole).equals(whole)) {
        parts[i] = simple;
        if (!whole.equals(simple) && !whole.equals("java.lang." + simple)) {
          imports.add(whole);
        }
      }
    }
    imports.forEach(it -> Script.say("prints import " + it + ";"));
    String.join("", parts).lines().forEach(it -> Script.say("prints " + it));
  }

  /** Gives a name to each result that is used, and the type that its first use needs. */
  private void declare(List<Statement> statements) {
    statements.forEach(it -> it.variable = null);
    for (Statement statement : statements) {
      need(statement.receiver, ownerOf(statement));
      for (int i = 0; i < statement.values.size(); i++) {
        Class<?> type = statement.target.getParameterTypes()[i];
        Term value = statement.values.get(i);
        need(value, type);
        value
            .all()
            .forEach(it -> need(it, type.isArray() ? type.getComponentType() : Object.class));
      }
    }
    Set<String> taken = new HashSet<>(Set.of("args", "i", "refused"));
    for (Statement statement : statements) {
      if (types.containsKey(statement)) {
        String noun = types.get(statement).getSimpleName().replace("[]", "s");
        String stem = noun.substring(0, 1).toLowerCase(Locale.ROOT) + noun.substring(1);
        statement.variable = stem;
        for (int n = 2;
            !SourceVersion.isName(statement.variable) || !taken.add(statement.variable);
            n++) {
          statement.variable = stem + n;
        }
      }
    }
  }

  private void need(Term term, Class<?> type) {
    if (term != null && term.origin != null) {
      Class<?> given = resultOf(term.origin);
      types.putIfAbsent(
          term.origin, isPublic(given) && type.isAssignableFrom(given) ? given : type);
    }
  }

  private static Class<?> ownerOf(Statement statement) {
    return statement.isOwn() ? statement.operation.owner : statement.target.getDeclaringClass();
  }

  private static Class<?> resultOf(Statement statement) {
    Executable target = statement.target;
    return target instanceof Method ? ((Method) target).getReturnType() : ownerOf(statement);
  }

  private static boolean isPublic(Class<?> type) {
    return type == null
        || (Modifier.isPublic(type.getModifiers())
            && type.getCanonicalName() != null
            && isPublic(type.getEnclosingClass()));
  }

  private String lineOf(Statement statement, boolean isLast) {
    Executable target = statement.target;
    Class<?> owner = ownerOf(statement);
    List<String> arguments = new ArrayList<>();
    for (int i = 0; i < statement.values.size(); i++) {
      Term value = statement.values.get(i);
      arguments.add(as(target.getParameterTypes()[i], value, isAmbiguous(statement, i)));
    }
    String receiver =
        statement.receiver == null ? nameOf(owner) : as(owner, statement.receiver, false);
    receiver = receiver.startsWith("(") ? "(" + receiver + ")" : receiver;
    String line =
        target instanceof Constructor ? "new " + receiver : receiver + "." + target.getName();
    line += "(" + String.join(", ", arguments) + ");";
    Class<?> type = types.get(statement);
    if (type != null) {
      line =
          nameOf(type) + " " + statement.variable + " = " + cast(type, resultOf(statement)) + line;
    } else if (statement.thrown != null && !isLast) {
      line = "try {\n    " + line + "\n} catch (`java.lang.Throwable` refused) {\n}";
    }
    Method guard = statement.guard();
    return guard == null ? line : receiver + "." + guard.getName() + "();\n" + line;
  }

  private Class<?> typeIn(Term term) {
    return term.origin == null ? term.type : types.get(term.origin);
  }

  /** Whether another overload would take the argument as well. */
  private boolean isAmbiguous(Statement statement, int position) {
    Executable own = statement.target;
    Class<?> type = typeIn(statement.values.get(position));
    Executable[] all =
        own instanceof Method
            ? ownerOf(statement).getMethods()
            : ownerOf(statement).getConstructors();
    return Arrays.stream(all)
        .filter(it -> it.getName().equals(own.getName()))
        .filter(it -> it.getParameterCount() == own.getParameterCount())
        .map(it -> it.getParameterTypes()[position])
        .anyMatch(it -> it != own.getParameterTypes()[position] && it.isAssignableFrom(type));
  }

  private String as(Class<?> wanted, Term term, boolean isExact) {
    Class<?> type = typeIn(term);
    return (isExact && type != wanted ? "(" + nameOf(wanted) + ") " : cast(wanted, type))
        + term.source();
  }

  private static String cast(Class<?> wanted, Class<?> type) {
    return boxed(wanted).isAssignableFrom(boxed(type)) ? "" : "(" + nameOf(wanted) + ") ";
  }

  private static Class<?> boxed(Class<?> type) {
    return MethodType.methodType(type).wrap().returnType();
  }

  static String nameOf(Class<?> type) {
    if (type.isArray()) {
      return nameOf(type.getComponentType()) + "[]";
    } else if (type.getEnclosingClass() != null) {
      return nameOf(type.getEnclosingClass()) + "." + type.getSimpleName();
    }
    return type.isPrimitive() ? type.getName() : "`" + type.getName() + "`";
  }

  /** That of the value's literal, if it has one. */
  static Class<?> typeOf(Object value) {
    if (value == null || value instanceof Charset) {
      return value == null ? Object.class : Charset.class;
    }
    return value instanceof Enum
        ? ((Enum<?>) value).getDeclaringClass()
        : MethodType.methodType(value.getClass()).unwrap().returnType();
  }

  /** Null if it has none. */
  static String literal(Object value) {
    Class<?> type = typeOf(value);
    String name = nameOf(type);
    if (type == int.class || type == boolean.class || type == long.class) {
      return value + (type == long.class ? "L" : "");
    } else if (type == float.class || type == double.class) {
      boolean isFinite = Double.isFinite(((Number) value).doubleValue());
      return isFinite
          ? value + (type == float.class ? "f" : "")
          : nameOf(boxed(type)) + ".valueOf(\"" + value + "\")";
    } else if (type.isPrimitive()) {
      return "(" + name + ") " + (type == char.class ? (Object) (int) (Character) value : value);
    } else if (type == String.class) {
      return text((String) value);
    } else if (type == Class.class) {
      return nameOf((Class<?>) value) + ".class";
    } else if (value instanceof Enum || type == ByteOrder.class) {
      return name + "." + (value instanceof Enum ? ((Enum<?>) value).name() : value);
    } else if (type == Charset.class) {
      return "`java.nio.charset.StandardCharsets`." + value.toString().replace('-', '_');
    } else if (type == Locale.class) {
      return name + ".forLanguageTag(" + text(((Locale) value).toLanguageTag()) + ")";
    } else if (type == BigInteger.class || type == BigDecimal.class) {
      return "new " + name + "(" + text(value.toString()) + ")";
    } else if (type == Instant.class || type == Pattern.class) {
      return name
          + (type == Instant.class ? ".parse(" : ".compile(")
          + text(value.toString())
          + ")";
    }
    return type == Date.class ? "new " + name + "(" + ((Date) value).getTime() + "L)" : null;
  }

  /** One operand, in which a piece that comes many times is written once. */
  static String text(String text) {
    List<String> pieces = new ArrayList<>();
    int start = 0;
    for (int at = 0; at < text.length(); at++) {
      for (int period = 1; period <= MAX_PERIOD; period++) {
        int times = 1;
        while (text.regionMatches(at, text, at + times * period, period)) {
          times++;
        }
        if (times * period >= MIN_REPEATED) {
          pieces.add(quoted(text.substring(start, at)));
          pieces.add(quoted(text.substring(at, at + period)) + ".repeat(" + times + ")");
          start = at + times * period;
          at = start - 1;
          break;
        }
      }
    }
    pieces.add(quoted(text.substring(start)));
    pieces.removeIf("\"\""::equals);
    String sum = String.join(" + ", pieces);
    return pieces.isEmpty() ? "\"\"" : pieces.size() == 1 ? sum : "(" + sum + ")";
  }

  /** Escapes of four digits are read before all else, so the first 256 characters take octal. */
  private static String quoted(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char it : text.toCharArray()) {
      int known = "\"\\\n\r\t".indexOf(it);
      if (known >= 0) {
        quoted.append('\\').append("\"\\nrt".charAt(known));
      } else if (it >= ' ' && it <= '~' && it != '`') {
        quoted.append(it);
      } else {
        quoted.append(String.format(it < 0x100 ? "\\%03o" : "\\u%04x", (int) it));
      }
    }
    return quoted.append('"').toString();
  }

  /** A lambda or a proxy, whose methods give those answers or else nothing. */
  static String callback(Class<?> type, Map<Method, Object> answers) {
    List<Method> open =
        Arrays.stream(type.getMethods())
            .filter(it -> Modifier.isAbstract(it.getModifiers()))
            .collect(Collectors.toList());
    if (open.size() == 1 && open.get(0).getTypeParameters().length == 0) {
      List<String> names = new ArrayList<>();
      for (int i = 1; i <= open.get(0).getParameterCount(); i++) {
        names.add("x" + i);
      }
      String body =
          open.get(0).getReturnType() == void.class ? "{}" : answerOf(open.get(0), answers);
      return "(" + String.join(", ", names) + ") -> " + body;
    }
    StringBuilder body = new StringBuilder();
    for (Method method : answers.keySet()) {
      String format = "\n        x2.getName().equals(\"%s\") ? %s :";
      body.append(String.format(format, method.getName(), answerOf(method, answers)));
    }
    return String.format(
        "(%1$s) `java.lang.reflect.Proxy`.newProxyInstance(%1$s.class.getClassLoader(),\n"
            + "        new Class<?>[] {%1$s.class}, (x1, x2, x3) ->%2$s null)",
        nameOf(type), body);
  }

  private static String answerOf(Method method, Map<Method, Object> answers) {
    Class<?> type = method.getReturnType();
    Object zero = type.isPrimitive() ? Array.get(Array.newInstance(type, 1), 0) : null;
    return String.valueOf(literal(answers.getOrDefault(method, zero)));
  }
}
