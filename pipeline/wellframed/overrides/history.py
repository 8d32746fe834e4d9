"""The log of imports, rearranged by override."""

from collections import defaultdict

from wellframed.overrides.conflicts import NO_OVERRIDE, History, Revision
from wellframed.overrides.imports import list_imports
from wellframed.storage import Store


def read_revisions(dest: Store) -> History:
    """Those of the last `keep_days`. Reconfirming an override for new bytes is no revision."""
    history = defaultdict(list)
    for import_id, entry in sorted(list_imports(dest).items()):
        for pair in entry.pairs:
            before, after = (side[pair][0] if pair in side else NO_OVERRIDE for side in entry)
            if after != before:
                history[pair].append(Revision(import_id, after))
    return dict(history)
