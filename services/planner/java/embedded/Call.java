package harness;

import harness.Operation.Kind;
import harness.Pool.Family;
import harness.Pool.Item;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/**
 * One call of an operation, and what becomes of its exception.
 *
 * <p>A fault is a bug only if the input alone caused it. A call is in doubt once the harness has
 * made up a value that the library need not accept, or has edited or spoilt one of its objects, or
 * if nothing in it stems from the document. With HARNESS_TRACE set, faults in such calls are
 * printed. Any other fault is thrown, and Sherpa judges it by the calls that Script has traced.
 */
final class Call {
  private static final String TRACE = System.getenv("HARNESS_TRACE");

  /** After so many, an operation is no longer called in doubt. */
  private static final int MAX_HANGS = 5;

  final Run run;
  final Operation operation;
  final Family family = new Family();
  final List<Item> given = new ArrayList<>();

  /** The user vouches for it, on any object and in any order. */
  private final boolean isAllowed;

  Item receiver;
  boolean isDoubtful;
  boolean hasDocument;

  /** It has a key or a query, which need not name anything. */
  boolean hasText;

  boolean hasReturned;
  Item result;
  private Object[] values;

  Call(Run run, Operation operation) {
    this.run = run;
    this.operation = operation;
    isAllowed = Rules.has(operation, Rules.WHOLE_CALL, Rules.ALLOWED);
    isDoubtful = !isAllowed && (operation.kind == Kind.EDITS || operation.kind == Kind.READS_PART);
  }

  void make(Item chosen) {
    if (run.isCareful && isDoubtful) {
      return;
    }
    if (operation.needsReceiver()) {
      receiver = chosen != null ? chosen : run.obtain(operation.owner, null, operation.reads());
      if (receiver == null) {
        return;
      }
      isDoubtful |= !isPermitted() && !isAllowed;
    }
    values = new Arguments(this).gather();
    if (values != null && isAdmissible() && !Rules.forbid(operation, values, run.called)) {
      perform();
    }
  }

  private boolean isPermitted() {
    return operation.guard == null || Boolean.TRUE.equals(ask(operation.guard));
  }

  /** Null if it throws. Its own turn as an operation will show whether that is a bug. */
  Object ask(Method question) {
    Object[] answer = {null};
    Faults.experiment(() -> answer[0] = question.invoke(receiver.object));
    return answer[0];
  }

  /** An object that is stored in its own relative may close a cycle, and then nothing ends. */
  private boolean isAdmissible() {
    for (Item item : given) {
      if (mayStore() && item.family.isOneWith(receiver.family)) {
        return false;
      }
      isDoubtful |= item.family.isDoubtful();
    }
    isDoubtful |= receiver != null && receiver.family.isDoubtful();
    return !(isDoubtful && (run.isCareful || operation.isUnsafe || operation.hangs >= MAX_HANGS));
  }

  boolean mayStore() {
    return receiver != null && (operation.kind == Kind.EDITS || operation.kind == Kind.CONFIGURES);
  }

  private void perform() {
    run.called.add(operation);
    given.forEach(item -> family.join(item.family));
    if (receiver != null) {
      family.join(receiver.family);
    }
    boolean onlyLooks = operation.kind == Kind.USES && operation.isGetter && receiver != null;
    family.mark(hasDocument, isDoubtful && !onlyLooks);
    final int known = run.pool.items.size();
    boolean isOfDocument =
        hasDocument || carries(receiver) || given.stream().anyMatch(this::carries);
    boolean isInDoubt = isDoubtful || !(isOfDocument || isAllowed);
    Throwable thrown =
        Faults.attempt(hasText && !isAllowed ? this::callWithText : this::callPlainly, isInDoubt);
    hasReturned = thrown == null;
    if (isOfDocument && !makesIdleReader()) {
      passDocumentOn(run.pool.items.subList(known, run.pool.items.size()));
    }
    if (!hasReturned) {
      sift(thrown, isInDoubt);
      family.mark(false, !onlyLooks);
    }
  }

  private boolean carries(Item item) {
    return item != null && run.pool.carriers.contains(item.object);
  }

  /** A new object that has a reader of its own has yet to be given a document through that. */
  private boolean makesIdleReader() {
    return !(hasDocument || operation.target instanceof Method)
        && run.repertoire.methodsOf(operation.owner).stream().anyMatch(it -> it.kind == Kind.READS);
  }

  private void passDocumentOn(List<Item> fresh) {
    List<Item> heirs = new ArrayList<>(fresh);
    heirs.add(result);
    if (hasDocument || operation.kind != Kind.USES) {
      heirs.add(receiver);
    }
    if (hasDocument || operation.reads()) {
      heirs.addAll(given);
    }
    for (Item heir : heirs) {
      run.pool.carriers.add(heir == null ? null : heir.object);
    }
  }

  /** Not every detector's finding can be caught, so this name tells triage about it. */
  private void callWithText() throws ReflectiveOperationException {
    callPlainly();
  }

  private void callPlainly() throws ReflectiveOperationException {
    Object returned = Script.call(this, receiver == null ? null : receiver.object, values);
    boolean isOwn = run.pool.add(returned, family);
    // What a getter gives for a doubtful argument may be of no use.
    family.mark(false, isDoubtful && isOwn);
    result = returned == null ? null : new Item(returned, family);
    // A stream of the library's own is left unread at times, for its methods to work on.
    if (!isOwn || !run.choices.oneIn(2)) {
      run.pool.unpack(returned, family, 0);
    }
  }

  private void sift(Throwable thrown, boolean isInDoubt) {
    if (!Faults.isBug(thrown, operation.documented)) {
      return;
    }
    if (Faults.isPresumed(thrown)) {
      operation.hangs += isDoubtful ? 1 : 0;
    } else if (!isInDoubt && (isAllowed || !mayBeMisuse(thrown))) {
      Faults.raise(thrown);
    }
    Throwable fault = Faults.withdrawDetection(thrown);
    run.hasDoubts = true;
    if (TRACE != null) {
      System.err.println("harness: doubts " + Faults.describe(fault) + " in " + operation);
    }
  }

  private boolean mayBeMisuse(Throwable thrown) {
    if (Faults.isDetected(thrown)) {
      return hasText;
    }
    if (thrown instanceof ClassCastException) {
      return hasText || operation.isTyped;
    }
    boolean hasBlank = !hasDocument && !given.stream().allMatch(this::carries);
    return thrown instanceof NullPointerException && (hasText || hasBlank);
  }
}
