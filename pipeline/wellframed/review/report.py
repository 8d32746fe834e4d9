"""One report, from the manifest to the page."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from wellframed.errors import WellframedError
from wellframed.manifest.rows import among
from wellframed.manifest.schema import SCHEMA, Row
from wellframed.manifest.snapshot import time_of
from wellframed.models.base import ModelSpec
from wellframed.models.lookup import find_model, find_people_source
from wellframed.planning.run_settings import remembered_settings
from wellframed.review import summary
from wellframed.review.cards import Card, CardMaker, PhotoRows
from wellframed.review.comparison import Comparison, compare, find_other
from wellframed.review.folder import PAGE, ReportFolder, choose_folder, is_inside
from wellframed.review.manifest import Manifest, cropped
from wellframed.review.originals import Originals
from wellframed.review.overrides import DestOverrides
from wellframed.review.page import write_page
from wellframed.review.pictures import PictureRenderer
from wellframed.review.reasons import REASONS, with_reasons
from wellframed.review.statistics import Statistics
from wellframed.review.trial import Trial
from wellframed.settings import CropSettings
from wellframed.stages.isolation import Isolated
from wellframed.storage import open_store

MAX_PHOTOS = 2000  # each brings its preview and thumbnails into the folder
_READERS = 4


@dataclass(frozen=True)
class Request:
    dest: str
    photos: int
    out: str | None = None
    key_part: str = ""
    source: str | None = None  # where the photos are, if not where the job found them
    heatmaps: bool = True
    compare: str | None = None  # see `find_other`
    trial: CropSettings | None = None
    access: CropSettings = field(default_factory=CropSettings)  # for its `source` and `dest`
    config: str | None = None  # the file that `access` came from, for the commands on the page


@dataclass
class Report:
    page: Path
    lines: list[str] = field(default_factory=list)  # what was found, and what the page shows of it
    notes: list[str] = field(default_factory=list)  # what the page lacks, and warnings


def write_report(request: Request) -> Report:
    if not 1 <= request.photos <= MAX_PHOTOS:
        raise WellframedError(f"--photos must be from 1 to {MAX_PHOTOS:,}")
    if request.compare and request.trial:
        raise WellframedError("a trial is compared with the live manifest: leave out --compare")
    live = Manifest.current(open_store(request.dest, request.access.dest), request.key_part)
    run_settings = live.snapshot.run_settings
    settings = remembered_settings(run_settings, request.access)
    source = open_store(request.source or run_settings.source, settings.source).address
    out = choose_folder(request.out, live.store, [source, run_settings.source])
    report = Report(Path(out.locate(PAGE)))
    other = find_other(live, request.compare, request.access.dest) if request.compare else None
    originals = Originals(source, settings)
    if originals.problem and (request.trial or request.source):
        raise WellframedError(originals.problem)
    overrides = DestOverrides.read(live.store, settings)

    with ExitStack() as stack:
        trial = None
        if request.trial and originals.source:
            trial = stack.enter_context(closing(Trial(live, originals.source, request.trial)))
        statistics = Statistics(live, overrides, request.photos)
        if request.key_part and not statistics.photos:
            raise WellframedError(f"no key contains {request.key_part!r}")
        keys, how_picked, comparison = _pick(live, statistics, other, trial, request.photos)

        folder = stack.enter_context(ReportFolder(out))
        spec = _heatmap_model(settings, report) if request.heatmaps else None
        renderer = Isolated(partial(PictureRenderer, settings.limits, spec), settings.limits)
        stack.callback(renderer.close)
        stores = live.store, (other or live).store
        model = spec.identity if spec else None
        # Edits are for the live sizes, whatever shape a trial gives them.
        sizes = (trial.settings.outputs if trial else {}) | settings.outputs
        bases = (trial.settings.bases if trial else {}) | settings.bases
        maker = CardMaker(folder, renderer, model, originals, *stores, trial, sizes, bases)
        rows = cropped(live.rows_of(keys))
        other_rows = cropped(other.rows_of(keys)) if other else SCHEMA.empty_table()
        cards, trial_rows = _make_cards(maker, _rows_by_photo(rows, other_rows, overrides))
        if trial:
            comparison = Comparison(0)
            comparison.add(rows.filter(among(rows["key"], trial_rows["key"])), trial_rows)

        report.lines = [summary.of_catalogue(statistics, live.key_part), how_picked]
        report.lines += [summary.of_comparison(comparison)] if comparison else []
        report.notes += _missing(cards, originals)
        content = _content(live, statistics, cards) | {
            "renditions": [
                {"name": name, "base": bases[name], **size.model_dump()}
                for name, size in sizes.items()
            ],
            "config": request.config and str(Path(request.config).absolute()),
            "history": overrides.history_for_page(),
            "comparison": comparison and _comparison(live, other, comparison),
            "lines": report.lines,
            "notes": report.notes,
        }
        write_page(folder, content)
    if is_inside(out.address, live.store.address):
        report.notes.append("The report shows uncropped photos and lies in DEST: do not serve it.")
    return report


def _pick(
    live: Manifest, statistics: Statistics, other: Manifest | None, trial: Trial | None, count: int
) -> tuple[list[str], str, Comparison | None]:
    """The keys to show, and a sentence that says how they were picked."""
    if other:
        comparison = compare(live, other, count)
        keys = comparison.furthest.keys
        name = f"manifest {other.snapshot.id}" if other.store is live.store else other.store.address
        return keys, summary.of_other_run(len(keys), name), comparison
    if trial:  # at random, so that the fraction of moved crops holds for the catalogue
        keys = statistics.random_keys()
        return keys, summary.of_trial(statistics, len(keys), trial.changes), None
    sample = statistics.sample()
    return sample.keys, summary.of_sample(statistics, sample), None


def _heatmap_model(settings: CropSettings, report: Report) -> ModelSpec | None:
    if settings.maps:  # DEST has them
        return None
    try:
        return find_model(settings.model, find_people_source(settings.people))
    except WellframedError as error:
        report.notes.append(f"There are no heatmaps: {error}.")
        return None


def _rows_by_photo(rows: pa.Table, other_rows: pa.Table, dest: DestOverrides) -> list[PhotoRows]:
    live, other = (_by_key(with_reasons(table)) for table in (dest.mark(rows), other_rows))
    overrides = _by_key(dest.stored.of(rows["key"]).to_pylist())
    return [PhotoRows(live[key], other[key], overrides[key]) for key in live]


def _by_key(rows: list[Row]) -> dict[str, list[Row]]:
    photos = defaultdict(list)
    for row in rows:
        photos[row["key"]].append(row)
    return photos


def _make_cards(maker: CardMaker, photos: list[PhotoRows]) -> tuple[list[Card], pa.Table]:
    """The cards, and the trial's rows."""
    with ThreadPoolExecutor(_READERS) as readers:
        made = readers.map(maker.make, photos)
        results = list(tqdm(made, total=len(photos), unit="photo", leave=False, disable=None))
    trial_rows = [row for _, rows in results for row in rows]
    return [card for card, _ in results], pa.Table.from_pylist(trial_rows, SCHEMA)


def _missing(cards: list[Card], originals: Originals) -> list[str]:
    if originals.problem:
        return [
            f"SOURCE cannot be read, so there are only thumbnails: {originals.problem}. "
            "--source names another place for the photos."
        ]
    count = sum(card.preview is None for card in cards)
    note = f"No preview of {summary.counted(count, 'photo')}: gone, changed or unreadable."
    return [note] if count else []


def _content(live: Manifest, statistics: Statistics, cards: list[Card]) -> dict[str, Any]:
    return {
        "dest": live.store.address,
        "manifest": live.snapshot.id,
        "time": time_of(live.snapshot.id).isoformat(),
        "showsAll": not live.key_part and len(cards) == statistics.cropped,
        "reasons": {
            name: reason._asdict() | {"photos": statistics.by_reason[name]}
            for name, reason in REASONS.items()
        },
        "failures": statistics.failures.causes,
        "photos": cards,
    }


def _comparison(live: Manifest, other: Manifest | None, comparison: Comparison) -> dict[str, Any]:
    label = "Trial" if other is None else "Earlier" if other.store is live.store else "Other"
    return {"label": label, "counts": comparison.by_rendition}
