"""Store the shipped model's outputs anew, after a change to its weights or to the crop rules.

python scripts/store_outputs.py
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.stored_outputs import FILE, as_text, current, needs_new_revision, stored

outputs = current()
if FILE.exists() and needs_new_revision(stored(), outputs):
    sys.exit("The crop rules have moved boxes. Raise RULES_REVISION in wellframed/framing first.")
FILE.write_text(as_text(outputs))
