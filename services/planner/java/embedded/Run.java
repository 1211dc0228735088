package harness;

import harness.Operation.Kind;
import harness.Pool.Item;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Plays the steps of one input. */
final class Run {
  private static final int MAX_CALLS = 500;
  private static final int MAX_MAKING_DEPTH = 4;
  private static final int BURST_CALLS = 16;
  private static final int MAX_REPEATS = 64;
  private static final int MAX_OPTIONS = 4;
  private static final int MAX_LOOKED_OVER = 3;

  final Repertoire repertoire;
  final Program program;
  final Pool pool;

  /** It leaves out each call that would be in doubt. */
  final boolean isCareful;

  final Set<Operation> called = new HashSet<>();

  Choices choices;
  boolean hasDoubts;
  private int callsLeft = MAX_CALLS;
  private int makingDepth;

  Run(Repertoire repertoire, Program program, boolean isCareful) {
    this.repertoire = repertoire;
    this.program = program;
    this.isCareful = isCareful;
    pool = new Pool(repertoire);
  }

  /** Returns whether it met a fault that the harness may have caused. */
  boolean play() {
    Script.begin(null);
    for (int i = 0; i < program.steps.length; i++) {
      int step = program.steps[i];
      int selector = step >>> 8 & 0xFFFF;
      choices = new Choices(step);
      if (i == 0 || pool.items.isEmpty()) {
        read(selector);
      } else {
        act(step >>> 24, selector);
      }
    }
    return hasDoubts;
  }

  private void act(int action, int selector) {
    // The newest object is the likeliest to lead somewhere new.
    int age = choices.oneIn(2) ? choices.below(pool.items.size()) : 0;
    Item item = pool.items.get(pool.items.size() - 1 - age);
    List<Operation> methods = repertoire.methodsOf(item.object.getClass());
    switch (action % 10) {
      case 0:
        lookOver(1 + selector % MAX_LOOKED_OVER, item);
        break;
      case 1:
        read(selector);
        break;
      case 2:
      case 3:
        call(repertoire.all.get(selector % repertoire.all.size()), null);
        break;
      case 4:
      case 5:
        for (int i = 0; i < BURST_CALLS; i++) {
          call(choices.among(methods), item);
        }
        break;
      case 6:
        repeat(methods.get(selector % methods.size()), item);
        break;
      default:
        call(methods.get(selector % methods.size()), item);
    }
  }

  /** A selector's high byte, if it is not 0, leans towards the best readers. */
  private void read(int selector) {
    List<Operation> readers = repertoire.readers.isEmpty() ? repertoire.all : repertoire.readers;
    int bound = selector >> 8 == 0 ? readers.size() : 1 + (selector >> 8) % readers.size();
    call(readers.get((selector & 0xFF) % bound), null);
  }

  /** Calls every accessor of an object, and then of others, until there have been `objects`. */
  private void lookOver(int objects, Item first) {
    Item item = first;
    for (int i = 0; i < objects; i++, item = choices.among(pool.items)) {
      for (Operation operation : repertoire.methodsOf(item.object.getClass())) {
        if (operation.kind == Kind.USES
            && (operation.arguments.length == 0 || operation.count != null)) {
          call(operation, item);
        }
      }
    }
  }

  /** Pulls a stream of tokens or records to its end. */
  private void repeat(Operation operation, Item item) {
    int most = operation.kind == Kind.USES ? MAX_REPEATS : 2;
    boolean goesOn = true;
    for (int i = 0; goesOn && i < most; i++) {
      goesOn = call(operation, item).hasReturned;
    }
  }

  private Call call(Operation operation, Item receiver) {
    Call call = new Call(this, operation);
    if (callsLeft-- > 0) {
      call.make(receiver);
    }
    return call;
  }

  /** An object of the type that is no relative of `stranger`, which may be null; or null. */
  Item obtain(Class<?> type, Item stranger, boolean prefersNew) {
    Item found = null;
    int start = choices.below(pool.items.size());
    for (int i = 0; i < pool.items.size() && found == null; i++) {
      Item item = pool.items.get(pool.items.size() - 1 - (start + i) % pool.items.size());
      boolean isRelated = stranger != null && item.family.isOneWith(stranger.family);
      boolean isShunned = isRelated || (isCareful && item.family.isDoubtful());
      found = type.isInstance(item.object) && !isShunned ? item : null;
    }
    Item made = found == null || prefersNew != choices.oneIn(6) ? make(type) : null;
    return made == null ? found : made;
  }

  private Item make(Class<?> type) {
    List<Operation> makers = repertoire.makersOf(type);
    Object constant =
        makers.isEmpty() || choices.oneIn(4) ? Values.constantOf(type, choices) : null;
    if (constant != null) {
      return new Item(constant, new Pool.Family());
    }
    Item made = null;
    makingDepth++;
    for (int i = 0; made == null && i < Math.min(makers.size(), 2); i++) {
      int choice = choices.oneIn(3) ? choices.below(makers.size()) : choices.below(3) + i;
      Operation maker = makers.get(choice % makers.size());
      made = makingDepth > MAX_MAKING_DEPTH ? null : call(maker, null).result;
    }
    made = made == null ? null : configure(made);
    makingDepth--;
    return made;
  }

  /** An option of an immutable object gives a new one. */
  private Item configure(Item item) {
    Item latest = item;
    List<Operation> options = repertoire.optionsOf(item.object.getClass());
    for (int left = options.isEmpty() ? 0 : choices.below(MAX_OPTIONS + 1); left > 0; left--) {
      Item result = call(choices.among(options), latest).result;
      latest = result != null && item.object.getClass().isInstance(result.object) ? result : latest;
    }
    return latest;
  }
}
