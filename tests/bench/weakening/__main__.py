"""What enclosure.py starts: python3 -m weakening MODULE ARGUMENTS_AS_JSON"""

import importlib
import json
import sys
from pathlib import Path

module = importlib.import_module(f"weakening.{sys.argv[1]}")
result = Path.cwd() / "result.json"
result.write_text(json.dumps(module.main(**json.loads(sys.argv[2]))))
