package harness;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.regex.Pattern;

/** A public method or constructor of the library, and what to pass to it. */
public final class Operation {
  private static final Pattern FOREIGN = Pattern.compile("\\W");
  private static final Pattern GETTER = Pattern.compile("(get|opt|is|has|as|to)([A-Z].*)?");
  private static final Pattern TYPED = Pattern.compile("(get|as|opt|next|read)[A-Z].*");

  /** What a call means for the objects that take part in it. */
  enum Kind {
    /** It takes a document, which may be anything at all. */
    READS,
    /** It takes a part of one, which the library's own callers may have checked. */
    READS_PART,
    /** It leaves the meaning of its objects alone, and may give a new one. */
    USES,
    /** It sets an option. */
    CONFIGURES,
    /** It changes an object, which then no longer stands for the document alone. */
    EDITS
  }

  enum Role {
    DOCUMENT,
    FILE,
    TEXT,
    PATTERN,
    OUTPUT,
    LENGTH,
    INDEX,
    SIZE,
    NUMBER,
    ANY
  }

  /** One parameter. */
  public static final class Argument {
    final Role role;
    final Class<?> type;
    int usual = 16;

    Argument(Role role, Class<?> type) {
      this.role = role;
      this.type = type;
    }

    /** The number that the library's own callers pass. */
    public Argument usually(int number) {
      usual = number;
      return this;
    }
  }

  final Kind kind;
  final Class<?> owner;
  final Executable target;
  final Argument[] arguments;

  /** Its name says that it only looks, so that an exception from it spoils nothing. */
  final boolean isGetter;

  /** Its name says that it may ask for a type which the value does not have. */
  final boolean isTyped;

  /** It works on raw memory, where a wrong argument wrecks the JVM and throws nothing. */
  final boolean isUnsafe;

  private final String name;

  String[] documented = {};
  Method guard;
  Method count;
  int hangs;

  Operation(Kind kind, Class<?> owner, String name, Argument[] arguments) {
    this.kind = kind;
    this.owner = owner;
    this.arguments = arguments;
    target = find(name, Arrays.stream(arguments).map(it -> it.type).toArray(Class<?>[]::new));
    String prefix = Modifier.isStatic(target.getModifiers()) ? "" : owner.getSimpleName() + "_";
    this.name = FOREIGN.matcher(prefix + name).replaceAll("_");
    isGetter = GETTER.matcher(name).matches();
    isTyped = !reads() && TYPED.matcher(name).matches();
    isUnsafe = holdsUnsafe(owner) || Arrays.stream(arguments).anyMatch(it -> holdsUnsafe(it.type));
  }

  private static boolean holdsUnsafe(Class<?> type) {
    if (type == null || type.getClassLoader() == null) {
      return false;
    }
    return holdsUnsafe(type.getSuperclass())
        || Arrays.stream(type.getDeclaredFields())
            .anyMatch(it -> it.getType().getName().endsWith(".misc.Unsafe"));
  }

  /** Names the exceptions that it declares or documents. */
  public Operation documents(String... names) {
    documented = names;
    return this;
  }

  /** Names the method that says whether it may be called. */
  public Operation guardedBy(String name) {
    guard = (Method) find(name);
    return this;
  }

  /** Names the method that gives the bound of its index. */
  public Operation countedBy(String name) {
    count = (Method) find(name);
    return this;
  }

  private Executable find(String name, Class<?>... types) {
    try {
      Executable found =
          name.equals("new") ? owner.getConstructor(types) : owner.getMethod(name, types);
      found.setAccessible(true);
      return found;
    } catch (NoSuchMethodException gone) {
      throw new IllegalStateException("The API has changed; correct this row.", gone);
    }
  }

  boolean needsReceiver() {
    return target instanceof Method && !Modifier.isStatic(target.getModifiers());
  }

  boolean reads() {
    return kind == Kind.READS || kind == Kind.READS_PART;
  }

  Class<?> result() {
    return target instanceof Method ? ((Method) target).getReturnType() : owner;
  }

  static Object invoke(Executable target, Object receiver, Object[] values)
      throws ReflectiveOperationException {
    return target instanceof Method
        ? ((Method) target).invoke(receiver, values)
        : ((Constructor<?>) target).newInstance(values);
  }

  /** As constraints know it. Overloads share one. */
  String name() {
    return name;
  }

  String label(int position) {
    return target.getParameters()[position].getName();
  }

  @Override
  public String toString() {
    String name = target instanceof Method ? target.getName() : owner.getSimpleName();
    return owner.getCanonicalName() + "." + name;
  }
}
