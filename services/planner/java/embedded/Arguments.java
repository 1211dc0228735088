package harness;

import harness.Operation.Argument;
import harness.Operation.Kind;
import harness.Operation.Role;
import harness.Pool.Item;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Chooses the arguments of a call, and puts the call in doubt where it has to make one up. */
final class Arguments {
  private static final int MAX_ELEMENTS = 4;
  private static final int MAX_DEPTH = 3;
  private static final int MAX_PIECE_BYTES = 24;

  /** A short piece this often nests deeper than a stack has room for. */
  private static final int STRETCH_TIMES = 12000;

  private static final int STRETCH_CHANCES = 400;
  private static final int MAX_STRETCHED_BYTES = 6;

  private final Call call;
  private final Run run;
  private final Choices choices;

  /** Of the latest buffer; -1 if there is none. */
  private int length = -1;

  private int depth;

  Arguments(Call call) {
    this.call = call;
    run = call.run;
    choices = run.choices;
  }

  /** Null if some object cannot be had. */
  Object[] gather() {
    Argument[] arguments = call.operation.arguments;
    Type[] generic = call.operation.target.getGenericParameterTypes();
    Object[] values = new Object[arguments.length];
    for (int i = 0; i < values.length; i++) {
      Type type = generic.length == values.length ? generic[i] : arguments[i].type;
      final boolean wasDoubtful = call.isDoubtful;
      values[i] = choose(arguments[i], type);
      if (Rules.has(call.operation, i, Rules.ALLOWED)) {
        call.isDoubtful = wasDoubtful;
        call.hasText &= arguments[i].role != Role.TEXT;
      }
      if (values[i] == null) {
        return null;
      }
    }
    return values;
  }

  private Object choose(Argument argument, Type generic) {
    Class<?> type = argument.type;
    switch (argument.role) {
      case DOCUMENT:
        return buffer(Values.input(type, document()));
      case FILE:
        return Values.file(type, document());
      case TEXT:
        return buffer(Values.input(type, text()));
      case PATTERN:
        call.isDoubtful = true;
        return choices.among(List.of("a", ".*", "\\d+", "(?i)[a-z]"));
      case OUTPUT:
        return buffer(Values.output(type));
      case LENGTH:
        return Values.number(type, length);
      case INDEX:
        return Values.number(type, index());
      case ANY:
        return object(type, generic);
      default:
        return number(argument);
    }
  }

  private Object buffer(Object buffer) {
    length = Values.lengthOf(buffer);
    return buffer;
  }

  private byte[] document() {
    call.hasDocument = true;
    return Script.document(someDocument());
  }

  /** What the library has written is a document too. */
  private byte[] someDocument() {
    byte[] document = run.program.document;
    if (run.pool.output != null && choices.oneIn(2)) {
      return run.pool.output;
    }
    if (call.operation.kind != Kind.READS || !choices.oneIn(STRETCH_CHANCES)) {
      return document;
    }
    int start = choices.early(document.length);
    int size = Math.min(1 + choices.early(MAX_STRETCHED_BYTES), document.length - start);
    byte[] stretched = Arrays.copyOf(document, document.length + size * STRETCH_TIMES);
    for (int at = start + size; at < start + size * STRETCH_TIMES; at += size) {
      System.arraycopy(document, start, stretched, at, size);
    }
    System.arraycopy(
        document, start, stretched, start + size * STRETCH_TIMES, document.length - start);
    return stretched;
  }

  private byte[] text() {
    boolean isMain = call.operation.reads() && !call.hasDocument && !hasOwnDocument();
    if (isMain && (call.receiver == null || !call.receiver.family.isOfDocument())) {
      call.hasText = true;
      return document();
    }
    if (call.operation.reads() && !isMain && isUsual()) {
      return new byte[0];
    }
    call.hasText = true;
    String word = word();
    call.isDoubtful |= word.isEmpty();
    return word.getBytes(StandardCharsets.UTF_8);
  }

  private boolean hasOwnDocument() {
    return Arrays.stream(call.operation.arguments)
        .anyMatch(it -> it.role == Role.DOCUMENT || it.role == Role.FILE);
  }

  private String word() {
    int source = choices.below(8);
    if (source < 3 && !run.program.text.isEmpty()) {
      return run.program.text;
    }
    if (source < 5 && !run.pool.words.isEmpty()) {
      return choices.among(run.pool.words);
    }
    if (source > 5) {
      return choices.among(run.repertoire.phrases);
    }
    byte[] document = run.program.document;
    int start = choices.below(document.length);
    while (start < document.length && !Character.isLetter(document[start])) {
      start++;
    }
    while (start > 0 && Character.isLetter(document[start - 1])) {
      start--;
    }
    int end = start;
    while (end < Math.min(document.length, start + MAX_PIECE_BYTES)
        && Character.isLetterOrDigit(document[end])) {
      end++;
    }
    return new String(document, start, end - start, StandardCharsets.UTF_8);
  }

  /** An offset into a buffer is 0, which leaves the buffer's length true. */
  private int index() {
    if (length >= 0 && !call.hasText) {
      return 0;
    }
    Method counter = call.operation.count;
    Object count = counter == null ? null : call.ask(counter);
    int bound = count == null ? 0 : ((Number) count).intValue();
    if (bound > 0 && (run.isCareful || !choices.oneIn(8))) {
      return choices.oneIn(4) ? bound - 1 : choices.below(bound);
    }
    call.isDoubtful = true;
    return choices.oneIn(8) ? choices.below(3) * (bound + 1) - 1 : choices.early(12);
  }

  private boolean isUsual() {
    return !choices.oneIn(2) || run.isCareful;
  }

  /**
   * A reader or an option must cope with the usual number. To any other call it may be an index.
   */
  private Object number(Argument argument) {
    if ((call.operation.reads() || call.operation.kind == Kind.CONFIGURES) && isUsual()) {
      return Values.number(argument.type, argument.usual);
    }
    call.isDoubtful = true;
    return argument.role == Role.SIZE
        ? Values.number(argument.type, choices.early(300) - (choices.oneIn(8) ? 1 : 0))
        : Values.anyNumber(argument.type, choices);
  }

  private Object object(Class<?> type, Type generic) {
    Object option = Values.option(type, choices);
    if (option != null) {
      return option;
    }
    if (type == Class.class || type == Type.class) {
      return aClass(generic);
    }
    if (type == Object.class) {
      return anything();
    }
    if (type.isArray()
        || type == Map.class
        || type.isAssignableFrom(List.class)
        || type == Set.class) {
      return depth < MAX_DEPTH ? container(type, generic) : null;
    }
    Object scalar = Values.scalar(type, choices, this::word);
    if (scalar != null) {
      call.isDoubtful = true;
      return scalar;
    }
    Item item = run.obtain(type, call.mayStore() ? call.receiver : null, false);
    if (type.isInterface() && (item == null || choices.oneIn(8))) {
      return stub(type);
    }
    return take(item);
  }

  private Object take(Item item) {
    if (item != null) {
      call.given.add(item);
    }
    return item == null ? null : item.object;
  }

  /** Only Object is sure to suit every document. */
  private Class<?> aClass(Type generic) {
    Class<?> bound = erasure(typeArgument(generic, 0));
    Class<?> chosen =
        choices.oneIn(3) || bound != Object.class
            ? choices.among(run.repertoire.all).owner
            : choices.among(Values.CLASSES);
    call.isDoubtful |= chosen != Object.class;
    return bound.isAssignableFrom(chosen) ? chosen : bound;
  }

  private Object anything() {
    call.isDoubtful = true;
    if (!run.pool.items.isEmpty() && !choices.oneIn(2)) {
      Item item =
          run.obtain(
              choices.among(run.pool.items).object.getClass(),
              call.mayStore() ? call.receiver : null,
              false);
      if (item != null) {
        return take(item);
      }
    }
    Class<?> type = choices.among(Values.CLASSES);
    Object value = type == Object.class ? null : object(type, type);
    return value == null ? word() : value;
  }

  private Object container(Class<?> type, Type generic) {
    Type element = type.isArray() ? type.getComponentType() : typeArgument(generic, 0);
    List<Object> elements = new ArrayList<>();
    Map<Object, Object> map = new LinkedHashMap<>();
    depth++;
    for (int left = choices.below(MAX_ELEMENTS + 1); left > 0; left--) {
      Object next =
          element == Object.class && type == Map.class ? word() : object(erasure(element), element);
      Type value = typeArgument(generic, 1);
      if (next != null && type == Map.class) {
        Object entry = object(erasure(value), value);
        // Hashing one of the library's objects runs its code.
        Faults.attempt(() -> map.put(next, entry), true);
      } else if (next != null) {
        elements.add(next);
      }
    }
    depth--;
    call.isDoubtful |= call.operation.kind != Kind.CONFIGURES;
    if (!type.isArray()) {
      return type == Map.class ? map : type == Set.class ? asSet(elements) : elements;
    }
    Object array = Array.newInstance(type.getComponentType(), elements.size());
    for (int i = 0; i < elements.size(); i++) {
      Array.set(array, i, elements.get(i));
    }
    return buffer(array);
  }

  private static Set<Object> asSet(List<Object> elements) {
    Set<Object> set = new LinkedHashSet<>();
    Faults.attempt(() -> set.addAll(elements), true);
    return set;
  }

  private static Type typeArgument(Type generic, int position) {
    Type[] arguments =
        generic instanceof ParameterizedType
            ? ((ParameterizedType) generic).getActualTypeArguments()
            : new Type[0];
    Type argument = position < arguments.length ? arguments[position] : Object.class;
    return argument instanceof WildcardType
        ? ((WildcardType) argument).getUpperBounds()[0]
        : argument;
  }

  private static Class<?> erasure(Type type) {
    Type raw = type instanceof ParameterizedType ? ((ParameterizedType) type).getRawType() : type;
    return raw instanceof Class ? (Class<?>) raw : Object.class;
  }

  /** A callback that keeps what it is shown. One that must answer with a value is in doubt. */
  private Object stub(Class<?> type) {
    for (Method method : type.getMethods()) {
      Class<?> result = method.getReturnType();
      boolean isEasy = result == void.class || result == boolean.class || result.isEnum();
      call.isDoubtful |= !isEasy && !Modifier.isStatic(method.getModifiers());
    }
    Map<Method, Object> answers = new LinkedHashMap<>();
    Object stub =
        proxy(
            type,
            (self, method, arguments) -> {
              Object answer = answer(self, method, arguments);
              if (Script.IS_ON && answer != null && method.getDeclaringClass() != Object.class) {
                answers.put(method, answer);
              }
              return answer;
            });
    return Script.note(
        stub,
        null,
        () -> {
          InvocationHandler again = (self, method, arguments) -> answers.get(method);
          Term term =
              new Term(type, it -> proxy(type, again), it -> Source.callback(type, answers));
          term.isCallback = true;
          return term;
        });
  }

  private static Object proxy(Class<?> type, InvocationHandler handler) {
    try {
      return Proxy.newProxyInstance(
          Arguments.class.getClassLoader(), new Class<?>[] {type}, handler);
    } catch (IllegalArgumentException isSealed) {
      return null;
    }
  }

  private Object answer(Object stub, Method method, Object[] arguments) {
    Class<?> result = method.getReturnType();
    if (method.getDeclaringClass() == Object.class) {
      return result == String.class
          ? "stub"
          : result == int.class ? (Object) 0 : (Object) (stub == arguments[0]);
    }
    Object echo = null;
    for (Object argument : arguments == null ? new Object[0] : arguments) {
      run.pool.add(argument, call.family);
      echo = result.isInstance(argument) ? argument : echo;
    }
    Object option = Values.option(result, choices);
    if (option != null || echo != null) {
      return option != null ? option : echo;
    }
    return result.isPrimitive() && result != void.class ? Values.number(result, -1) : null;
  }
}
