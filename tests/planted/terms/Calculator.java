package org.example.terms;

import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A stack machine: digits push, "+" adds, "^" swaps, "( )" group, and "/text/" counts matches. */
public final class Calculator {
  private static final int MAX_DEPTH = 100;

  private final List<Long> stack = new ArrayList<>();

  /**
   * Runs a program, and returns the height of the stack.
   *
   * @throws IllegalArgumentException if the program is faulty
   */
  public int evaluate(Reader program) throws IOException {
    group(program, 0);
    return stack.size();
  }

  private void group(Reader program, int depth) throws IOException {
#ifndef BUG_endless_nesting
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("nested too deeply");
    }
#endif
    for (int sign = program.read(); sign >= 0 && sign != ')'; sign = program.read()) {
      if (sign == '(') {
        group(program, depth + 1);
      } else if (sign == '+') {
        stack.add(pop() + pop());
      } else if (sign == '^') {
        swap();
      } else if (sign == '/') {
        count(program);
      } else if (Character.isDigit(sign)) {
        stack.add((long) Character.digit(sign, 10));
      }
    }
  }

  private long pop() {
    if (stack.isEmpty()) {
      throw new IndexOutOfBoundsException("the stack is empty");
    }
    return stack.remove(stack.size() - 1);
  }

  private void swap() {
    long top = pop();
#ifndef BUG_swap_of_one
    if (stack.isEmpty()) {
      throw new IllegalArgumentException("nothing to swap with");
    }
#endif
    stack.add(stack.set(stack.size() - 1, top));
  }

  private void count(Reader program) throws IOException {
    StringBuilder text = new StringBuilder();
    for (int sign = program.read(); sign >= 0 && sign != '/'; sign = program.read()) {
      text.append((char) sign);
    }
#ifdef BUG_text_as_pattern
    Pattern pattern = Pattern.compile(text.toString());
#else
    Pattern pattern = Pattern.compile(text.toString(), Pattern.LITERAL);
#endif
    stack.add(pattern.matcher("0123456789").results().count());
  }
}
