package harness;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A value of a statement, which can be made anew and can be written as source. */
final class Term {
  /** That of its source. */
  final Class<?> type;

  /** Gives null if the value cannot be had. */
  private final Function<Term, Object> maker;

  private final Function<Term, String> writer;

  /** The statement whose result it is, or null. */
  Statement origin;

  List<Term> parts = List.of();

  // Shrinking changes these two. Each is null unless the term is of that kind.
  byte[] bytes;
  Object constant;

  boolean isDocument;
  boolean isCallback;

  Term(Class<?> type, Function<Term, Object> maker, Function<Term, String> writer) {
    this.type = type;
    this.maker = maker;
    this.writer = writer;
  }

  Object make() {
    return maker.apply(this);
  }

  String source() {
    return writer.apply(this);
  }

  /** Itself and all that it holds. */
  List<Term> all() {
    List<Term> all = new ArrayList<>(List.of(this));
    parts.forEach(part -> all.addAll(part.all()));
    return all;
  }

  static Term resultOf(Statement origin) {
    Term term = new Term(Object.class, it -> origin.result, it -> origin.variable);
    term.origin = origin;
    return term;
  }

  static Term lengthOf(Class<?> type, Term buffer) {
    return new Term(
        type, it -> Values.number(type, Values.lengthOf(buffer.make())), it -> literal(it.make()));
  }

  /** Of a value that says all about itself. Any other gives one that cannot be made. */
  static Term of(Object value, Function<Object, Term> termOf) {
    if (value instanceof Map) {
      List<Object> pairs = new ArrayList<>();
      ((Map<?, ?>) value).forEach((key, entry) -> pairs.addAll(Arrays.asList(key, entry)));
      String format = "new `java.util.LinkedHashMap`(`java.util.Map`.of(%s))";
      return holding(Map.class, pairs, termOf, Term::mapOf, format);
    } else if (value instanceof Set) {
      String format = "new `java.util.LinkedHashSet`(`java.util.List`.of(%s))";
      return holding(Set.class, (Set<?>) value, termOf, LinkedHashSet::new, format);
    } else if (value instanceof List) {
      String format = "new `java.util.ArrayList`(`java.util.List`.of(%s))";
      return holding(List.class, (List<?>) value, termOf, ArrayList::new, format);
    } else if (value != null && value.getClass().isArray()) {
      Class<?> type = value.getClass();
      List<Object> elements = new ArrayList<>();
      IntStream.range(0, Array.getLength(value)).forEach(i -> elements.add(Array.get(value, i)));
      String format = "new " + Source.nameOf(type) + " {%s}";
      return holding(type, elements, termOf, it -> arrayOf(type, it), format);
    }
    Object constant = literal(value) == null ? null : value;
    Term term = new Term(Source.typeOf(value), it -> it.constant, it -> literal(it.constant));
    term.constant = constant;
    return term;
  }

  private static String literal(Object value) {
    return value == null ? null : Source.literal(value);
  }

  private static Term holding(
      Class<?> type,
      Collection<?> elements,
      Function<Object, Term> termOf,
      Function<List<Object>, Object> gather,
      String format) {
    Term term =
        new Term(
            type,
            it -> {
              List<Object> made = it.parts.stream().map(Term::make).collect(Collectors.toList());
              return made.contains(null) ? null : gather.apply(made);
            },
            it ->
                String.format(
                    format, it.parts.stream().map(Term::source).collect(Collectors.joining(", "))));
    term.parts = elements.stream().map(termOf).collect(Collectors.toList());
    return term;
  }

  private static Object mapOf(List<Object> pairs) {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < pairs.size(); i += 2) {
      map.put(pairs.get(i), pairs.get(i + 1));
    }
    return map;
  }

  private static Object arrayOf(Class<?> type, List<Object> elements) {
    Object array = Array.newInstance(type.getComponentType(), elements.size());
    for (int i = 0; i < elements.size(); i++) {
      Array.set(array, i, elements.get(i));
    }
    return array;
  }
}
