"""Which names a source leaves out: hidden ones, system folders, and by `include` and `exclude`.

Patterns are read much as in a .gitignore file; docs/sources.md has the rules. Each becomes a
regular expression that both Python and Arrow accept, so that Arrow can filter whole batches.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.sources.kinds import SYSTEM_FOLDERS
from wellframed.storage.base import folders_of

_ANY_FOLDERS = "(?:[^/]*/)*"
_NOTHING = "a^"
_TOKEN = re.compile(r"\*+|\?|\[[^\]]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_SYSTEM_FOLDER = re.compile(SYSTEM_FOLDERS, re.IGNORECASE)


class NameFilter:
    def __init__(
        self, root: str, include: Sequence[str], exclude: Sequence[str], *, skips_hidden: bool
    ) -> None:
        """Patterns with a slash start at the address `root`."""
        self.root = root
        included, excluded = _split(include, root), _split(exclude, root)
        self._included = f"^(?:{_regex(included)})(?:/|$)" if included else None
        self._excluded = re.compile(_regex(excluded), re.IGNORECASE)
        self._skips_hidden = skips_hidden
        # A wildcard never brings back what is skipped by default: a pattern has to spell it out.
        starts = [parts[:end] for parts in included for end in range(1, len(parts) + 1)]
        hidden = _regex(parts for parts in starts if parts[-1].startswith("."))
        system = _regex(parts for parts in starts if _SYSTEM_FOLDER.fullmatch(parts[-1]))
        self._wanted_hidden = re.compile(hidden, re.IGNORECASE)
        self._wanted_system = re.compile(system, re.IGNORECASE)
        # Matches every key for which `skipped_part` may be other than None.
        self.candidates = (
            rf"(?:^|/)(?:\.|(?:{SYSTEM_FOLDERS})/)|^(?:{self._excluded.pattern})(?:/|$)"
        )

    def is_included(self, keys: pa.Array) -> pa.BooleanArray:
        if self._included is None:
            return pa.repeat(True, len(keys))
        return pc.match_substring_regex(keys, self._included, ignore_case=True)

    def skipped_part(self, key: str) -> str | None:
        """The outermost folder on the way to `key` that is skipped, or else `key` if it is."""
        return next(filter(self.skips, [*folders_of(key), key]), None)

    def skips(self, path: str) -> bool:
        """Whether this file or folder is skipped for its own name, whatever lies above it."""
        name = path.rpartition("/")[2]
        if self._excluded.fullmatch(path):
            return True
        if _SYSTEM_FOLDER.fullmatch(name):
            return not self._wanted_system.fullmatch(path)
        is_hidden = self._skips_hidden and name.startswith(".") and name not in (".", "..")
        return is_hidden and not self._wanted_hidden.fullmatch(path)


def _split(patterns: Sequence[str], root: str) -> list[list[str]]:
    """Each pattern's parts between slashes. macOS spells accents in NFD, and keyboards in NFC."""
    forms = {unicodedata.normalize(form, text) for text in patterns for form in ("NFC", "NFD")}
    split = []
    for text in sorted({*patterns, *forms}):
        if not (pattern := text.rstrip("/")):
            raise WellframedError(f"{text!r} is not a pattern: give one like 'drafts' or '*.png'")
        if "/" not in pattern:
            split.append(["**", pattern])
            continue
        for spelling in {pattern, pattern.removeprefix(f"{root}/")}:
            split.append(spelling.removeprefix("./").removeprefix("/").split("/"))
    return split


def _regex(patterns: Iterable[Sequence[str]]) -> str:
    def translate(parts: Sequence[str]) -> str:
        folders = (_ANY_FOLDERS if part == "**" else f"{_name_regex(part)}/" for part in parts[:-1])
        return f"/?{''.join(folders)}{_name_regex(parts[-1])}"

    return "|".join(map(translate, patterns)) or _NOTHING


def _name_regex(glob: str) -> str:
    return "".join(map(_token_regex, _TOKEN.findall(glob)))


def _token_regex(token: str) -> str:
    """Brackets and braces also match themselves, as folders have names like `[2019] Rome`."""
    if token[0] in "*?":
        return "[^/]" if token == "?" else "[^/]*"
    if len(token) == 1:
        return re.escape(token)
    if token[0] == "{":
        return f"(?:{'|'.join(map(_name_regex, token[1:-1].split(',')))}|{re.escape(token)})"
    is_negated = token[1] in "!^" and len(token) > 3
    ranges = [
        f"{re.escape(first)}-{re.escape(last or first)}"
        for first, last in re.findall(r"(.)(?:-(.))?", token[1 + is_negated : -1], re.DOTALL)
        if first <= (last or first)
    ]
    one_of = f"[{'^/' if is_negated else ''}{''.join(ranges)}]" if ranges else _NOTHING
    return f"(?:{one_of}|{re.escape(token)})"
