package harness;

import java.util.List;

/** What Script does for the operations, for a harness that has only one statement. */
public final class Plain {
  /** Gives a document to the library. */
  public interface Reading {
    void read(byte[] document) throws Exception;
  }

  private final String name;
  private final String format;
  private final Reading reading;

  /**
   * Describes the statement.
   *
   * @param name by which constraints know its operation
   * @param format its source, which takes the input and the input's length
   */
  public Plain(String name, String format, Reading reading) {
    this.name = name;
    this.format = format;
    this.reading = reading;
  }

  /** Runs one input, and throws what is a bug. */
  public void run(byte[] input, String... documented) {
    Script.begin(this);
    Faults.throwIfBug(() -> reading.read(Script.document(input)), documented);
  }

  void print(Term input) {
    Script.sayBegin();
    Script.say("is " + name + " call r -");
    // Its receiver, if it has one, is made in the same statement.
    if (format.contains(").")) {
      Script.say("value " + name + " this object=0");
    }
    Script.say("value " + name + " input " + Statement.wordsFor(input, Integer.MAX_VALUE));
    Script.say("calls " + name + " 1");
    Source.printLines(List.of(String.format(format, input.source(), input.bytes.length)));
  }

  Throwable runControl(byte[] document) {
    Script.say("control");
    Script.say("calls " + name + " 1");
    Throwable thrown = Faults.experiment(() -> reading.read(document));
    boolean crashes = thrown != null && Faults.isBug(thrown);
    Script.say(crashes ? "crashes" : "returns " + name + (thrown == null ? " 1" : " 1 thrown"));
    return crashes ? thrown : null;
  }
}
