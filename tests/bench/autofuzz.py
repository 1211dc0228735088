"""Aims Jazzer's Autofuzz at the entry points of a job's generated harness.

`--autofuzz` takes one name, and a JVM for each would spend the time on starting. So one harness
hands a reader that the input picks to the same engine.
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

public final class %s {
  private static Executable[] readers;
  private static Meta meta;

  public static void fuzzerInitialize() throws Exception {
    readers = new Executable[] {%s};
    meta = new Meta(readers[0].getDeclaringClass());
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
