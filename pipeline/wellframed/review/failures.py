"""Failed photos, grouped by cause."""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

MAX_CAUSES, MAX_EXAMPLES = 50, 25
_OTHER = "other causes"
# These remove what differs from photo to photo within one cause.
_REPLACEMENTS = [
    (r"^cannot read .*: ", "cannot read the file: "),
    (r"^(not an image of a supported format).*", r"\1"),
    (r"^(truncated, damaged or unsupported \w+): .*", r"\1"),
    (r"\b\d[\d,.]*(x\d+)?\b", "\N{HORIZONTAL ELLIPSIS}"),
]


@dataclass
class Cause:
    text: str
    photos: int = 0
    examples: list[dict[str, str]] = field(default_factory=list)


class Failures:
    def __init__(self) -> None:
        self._causes: dict[str, Cause] = {}

    def add(self, rows: pa.Table) -> None:
        """Rows that hold all of their photos' renditions."""
        failed = rows.select(["key", "error"]).drop_null()
        failed = failed.take(pc.index_in(pc.unique(failed["key"]), failed["key"]))
        texts = failed["error"]
        for pattern, replacement in _REPLACEMENTS:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
        counts = pc.value_counts(texts).sort("descending", by="counts")
        for text in counts.field("values").to_pylist():
            if text in self._causes or len(self._causes) < MAX_CAUSES:
                self._count(text, failed.filter(pc.equal(texts, text)))
        self._count(_OTHER, failed.filter(pc.invert(pc.is_in(texts, self._named()))))

    @property
    def causes(self) -> list[Cause]:
        """The commonest first."""
        return sorted(self._causes.values(), key=lambda cause: -cause.photos)

    def _named(self) -> pa.Array:
        return pa.array(list(self._causes), pa.string())

    def _count(self, text: str, photos: pa.Table) -> None:
        if len(photos):
            cause = self._causes.setdefault(text, Cause(text))
            cause.photos += len(photos)
            cause.examples += photos.slice(0, MAX_EXAMPLES - len(cause.examples)).to_pylist()
