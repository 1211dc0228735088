package org.example.notes;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Sections of "key = value" and "key += item" lines. */
public final class Notes {
  /** The text is no notes. */
  public static final class SyntaxException extends RuntimeException {
    private static final long serialVersionUID = 1;

    SyntaxException(String message) {
      super(message);
    }
  }

  /** Chooses how to read. */
  public static final class Builder {
    private boolean foldsCase;

    public Builder foldCase(boolean folds) {
      foldsCase = folds;
      return this;
    }

    public Reader build() {
      return new Reader(foldsCase);
    }
  }

  /** Reads notes. */
  public static final class Reader {
    private final boolean foldsCase;

    private Reader(boolean foldsCase) {
      this.foldsCase = foldsCase;
    }

    /** Reads a whole text. */
    public Notes parse(String text) {
      Notes notes = new Notes();
      Section section = null;
      for (String line : text.split("\n")) {
        if (line.startsWith("[") && line.endsWith("]")) {
          section = notes.open(line.substring(1, line.length() - 1), foldsCase);
        } else if (line.contains("=")) {
#ifndef BUG_key_before_section
          if (section == null) {
            throw new SyntaxException("a key comes before any section");
          }
#endif
          section.take(line);
        }
      }
      return notes;
    }
  }

  /** A name and its values. */
  public static final class Section {
    private final String name;
    private final Map<String, Object> values = new LinkedHashMap<>();

    private Section(String name) {
      this.name = name;
    }

    private void take(String line) {
      int sign = line.indexOf('=');
      String value = line.substring(sign + 1).trim();
      if (sign > 0 && line.charAt(sign - 1) == '+') {
        append(line.substring(0, sign - 1).trim(), value);
      } else {
        values.put(line.substring(0, sign).trim(), value);
      }
    }

    @SuppressWarnings("unchecked")
    private void append(String key, String item) {
      Object earlier = values.computeIfAbsent(key, unused -> new ArrayList<String>());
#ifndef BUG_append_to_text
      if (!(earlier instanceof List)) {
        throw new SyntaxException(key + " is no list");
      }
#endif
      ((List<String>) earlier).add(item);
    }

    /** Its name, with escapes resolved. */
    public String title() {
      StringBuilder title = new StringBuilder();
      for (int i = 0; i < name.length(); i++) {
#ifdef BUG_escape_at_end
        boolean escapes = name.charAt(i) == '\\';
#else
        boolean escapes = name.charAt(i) == '\\' && i + 1 < name.length();
#endif
        title.append(name.charAt(escapes ? ++i : i));
      }
      return title.toString();
    }

    /** The length of a value that is text. The key must be there. */
    public int getLength(String key) {
      return ((String) values.get(key)).length();
    }

    /**
     * The first letter of its name.
     *
     * @throws IndexOutOfBoundsException if the name is empty
     */
    public char initial() {
      return name.charAt(0);
    }
  }

  /** A comment, which is blank until it is given a text. */
  public static final class Remark {
    private String text;

    public void setText(String text) {
      this.text = text;
    }
  }

  /** Writes the first lines of things. */
  public static final class Printer {
    public String print(Section section) {
      return "[" + section.name + "]";
    }

    public String print(Remark remark) {
      return "# " + remark.text.trim();
    }
  }

  private final List<Section> sections = new ArrayList<>();

  private Notes() {}

  public static Builder builder() {
    return new Builder();
  }

  private Section open(String name, boolean foldsCase) {
    String folded = foldsCase ? name.toLowerCase(Locale.ROOT) : name;
    for (Section section : sections) {
      if (section.name.equals(folded)) {
#ifdef BUG_folded_twice
        assert section.name.equals(name);
#endif
        return section;
      }
    }
    sections.add(new Section(folded));
    return sections.get(sections.size() - 1);
  }

  public int getSectionCount() {
    return sections.size();
  }

  public Section getSection(int index) {
    return sections.get(index);
  }
}
