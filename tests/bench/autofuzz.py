"""Aims Jazzer's Autofuzz at the entry points of a job's generated harness.

`--autofuzz` takes one name, and a JVM for each would spend the time on starting. So one harness
hands a reader that the input picks to the same engine.

To make any but the simplest values Autofuzz searches the class path, or builds a stream that never
ends, and then runs a few inputs a second. It covers more without the readers that need those.
"""

from __future__ import annotations

import re
from pathlib import Path

NAME = "AutofuzzTarget"
READER = re.compile(r'^ +reads\((\S+)\.class, "(\w+)"(.*)\)', re.MULTILINE)
HARNESS = """\
import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.code_intelligence.jazzer.autofuzz.Meta;
import java.lang.reflect.*;
import java.util.*;

public final class %s {
  private static final List<Class<?>> SIMPLE =
      List.of(String.class, byte[].class, java.io.InputStream.class, Class.class);
  private static Executable[] readers;
  private static Meta meta;

  public static void fuzzerInitialize() throws Exception {
    Executable[] all = {%s};
    readers = Arrays.stream(all).filter(it -> isQuick(it)).toArray(Executable[]::new);
    meta = new Meta(readers[0].getDeclaringClass());
  }

  private static boolean isQuick(Executable call) {
    Constructor<?>[] makers = call.getDeclaringClass().getConstructors();
    boolean needsObject = call instanceof Method && !Modifier.isStatic(call.getModifiers());
    return Arrays.stream(call.getParameterTypes())
            .allMatch(it -> it.isPrimitive() || SIMPLE.contains(it))
        && (!needsObject || makers.length > 0 && Arrays.stream(makers).allMatch(it -> isQuick(it)));
  }

  public static void fuzzerTestOneInput(FuzzedDataProvider data) {
    Executable reader = data.pickValue(readers);
    try {
      if (reader instanceof Method) {
        meta.autofuzz(data, (Method) reader);
      } else {
        meta.autofuzz(data, (Constructor<?>) reader);
      }
    } catch (Throwable anything) {
      // Only coverage is compared, and a crash would cost Autofuzz time.
    }
  }
}
"""


def write(job: Path, folder: Path) -> Path:
    """Returns the folder, for --harness-dir."""
    rows = []
    for owner, name, arguments in READER.findall((job / "fuzz/OperationsFuzzer.java").read_text()):
        types = re.findall(r"[\w.\[\]]+\.class", arguments)
        getter, words = (
            ("Constructor", types) if name == "new" else ("Method", [f'"{name}"', *types])
        )
        rows.append(f"{owner}.class.get{getter}({', '.join(words)})")
    folder.mkdir(exist_ok=True)
    (folder / f"{NAME}.java").write_text(HARNESS % (NAME, ",\n".join(rows)))
    return folder
