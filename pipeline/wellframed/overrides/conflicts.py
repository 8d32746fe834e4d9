"""Notice that someone else has changed an override since an edit of it was made.

The review page applies the same rule in `review/static/pending.js`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from wellframed.overrides.override import Action, Override

Pair = tuple[str, str | None]  # a key, and a rendition or None for all
NO_OVERRIDE = Override(Action.REMOVE)


class Revision(NamedTuple):
    """What one import made of one override."""

    import_id: str
    override: Override


History = Mapping[Pair, list[Revision]]  # oldest first


class Base(NamedTuple):
    """What an edit was made on."""

    override: Override  # the one that DEST had
    # The editor's own earlier downloads, in order. They may have been imported in the meantime.
    own: tuple[Override, ...] = ()
    as_of: str | None = None  # an id that sorts after every import that the editor saw

    def conflicts_with(self, pair: Pair, stored: Override, history: History) -> bool:
        """The history also shows an override that was set and then removed again."""
        if stored != self.override and stored not in self.own:
            return True
        own = iter(self.own)  # `in` consumes it, so the imports must match in order
        if not all(override in own for override in self._since(pair, history)):
            return True
        for_all_sizes = self._since((pair[0], None), history) if pair[1] else []
        return stored == NO_OVERRIDE and for_all_sizes[-1:] not in ([], [NO_OVERRIDE])

    def _since(self, pair: Pair, history: History) -> list[Override]:
        revisions = history.get(pair, [])
        return [one.override for one in revisions if self.as_of and one.import_id > self.as_of]
