"""One report, from the manifest to the page."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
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
from wellframed.overrides.stored import read_overrides
from wellframed.planning.run_settings import remembered_settings
from wellframed.review import wording
from wellframed.review.cards import Card, CardMaker
from wellframed.review.folder import PAGE, ReportFolder, choose_folder, is_inside
from wellframed.review.manifest import Manifest, cropped
from wellframed.review.moves import Moves, compare, find_other
from wellframed.review.originals import Originals
from wellframed.review.page import write_page
from wellframed.review.pictures import Painter
from wellframed.review.reasons import REASONS
from wellframed.review.survey import Survey
from wellframed.review.trial import Trial
from wellframed.settings import CropSettings, Rendition
from wellframed.stages.isolation import Isolated
from wellframed.storage import open_store

MOST_PHOTOS = 2000  # each brings its preview and thumbnails into the folder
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


@dataclass
class Report:
    page: Path
    lines: list[str] = field(default_factory=list)  # what was found, and what the page shows of it
    notes: list[str] = field(default_factory=list)  # what the page lacks, and warnings


def write_report(request: Request) -> Report:
    if not 1 <= request.photos <= MOST_PHOTOS:
        raise WellframedError(f"--photos must be from 1 to {MOST_PHOTOS:,}")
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
    if originals.trouble and (request.trial or request.source):
        raise WellframedError(originals.trouble)

    with ExitStack() as stack:
        trial = None
        if request.trial and originals.source:
            trial = stack.enter_context(closing(Trial(live, originals.source, request.trial)))
        survey = Survey(live, request.photos)
        if request.key_part and not survey.photos:
            raise WellframedError(f"no key contains {request.key_part!r}")
        keys, sampling, moves = _pick(live, survey, other, trial, request.photos)

        folder = stack.enter_context(ReportFolder(out))
        spec = _heatmap_model(settings, report) if request.heatmaps else None
        painter = Isolated(partial(Painter, settings.limits, spec), settings.limits)
        stack.callback(painter.close)
        stores = live.store, (other or live).store
        model = spec.identity if spec else None
        maker = CardMaker(folder, painter, model, originals, *stores, trial)
        rows = cropped(live.rows_of(keys))
        other_rows = cropped(other.rows_of(keys)) if other else SCHEMA.empty_table()
        cards = _make_cards(maker, rows, other_rows, read_overrides(live.store).of(rows["key"]))
        if trial:
            tried = pa.Table.from_pylist([row for card in cards for row in card.tried], SCHEMA)
            moves = Moves(0)
            moves.add(rows.filter(among(rows["key"], tried["key"])), tried)

        report.lines = [wording.of_survey(survey, live.key_part), sampling]
        report.lines += [wording.of_moves(moves)] if moves else []
        report.notes += _missing(cards, originals)
        # Edits are for the live sizes, whatever shape a trial gives them.
        sizes = (trial.settings.renditions if trial else {}) | settings.renditions
        content = _content(live, sizes, survey, cards)
        content |= _comparison(live, other, moves) | {"lines": report.lines, "notes": report.notes}
        write_page(folder, content)
    if is_inside(out.address, live.store.address):
        report.notes.append("The report shows uncropped photos and lies in DEST: do not serve it.")
    return report


def _pick(
    live: Manifest, survey: Survey, other: Manifest | None, trial: Trial | None, room: int
) -> tuple[list[str], str, Moves | None]:
    """The keys to show, and words that say how they were picked."""
    if other:
        moves = compare(live, other, room)
        keys = moves.largest.keys
        name = f"manifest {other.snapshot.id}" if other.store is live.store else other.store.address
        return keys, wording.of_largest(len(keys), name), moves
    if trial:  # at random, so that the share of moved crops holds for the catalogue
        keys = survey.filled_at_random()
        return keys, wording.of_trial(survey, len(keys), trial.changes), None
    riskiest = survey.riskiest()
    keys = survey.filled_at_random(riskiest)
    return keys, wording.of_sample(survey, len(riskiest), len(keys)), None


def _heatmap_model(settings: CropSettings, report: Report) -> ModelSpec | None:
    if settings.maps:  # DEST has them
        return None
    try:
        return find_model(settings.model, find_people_source(settings.people))
    except WellframedError as error:
        report.notes.append(f"There are no heatmaps: {error}.")
        return None


def _make_cards(maker: CardMaker, *tables: pa.Table) -> list[Card]:
    live, other, overrides = map(_by_key, tables)
    with ThreadPoolExecutor(_READERS) as readers:
        made = readers.map(lambda key: maker.make(live[key], other[key], overrides[key]), live)
        return list(tqdm(made, total=len(live), unit="photo", leave=False, disable=None))


def _by_key(rows: pa.Table) -> dict[str, list[Row]]:
    photos = defaultdict(list)
    for row in rows.to_pylist():
        photos[row["key"]].append(row)
    return photos


def _missing(cards: list[Card], originals: Originals) -> list[str]:
    if originals.trouble:
        return [
            f"SOURCE cannot be read, so there are only thumbnails: {originals.trouble}. "
            "--source names another place for the photos."
        ]
    count = sum(card.preview is None for card in cards)
    note = f"No preview of {wording.counted(count, 'photo')}: gone, changed or unreadable."
    return [note] if count else []


def _content(
    live: Manifest, sizes: dict[str, Rendition], survey: Survey, cards: list[Card]
) -> dict[str, Any]:
    return {
        "dest": live.store.address,
        "manifest": live.snapshot.id,
        "time": time_of(live.snapshot.id).isoformat(),
        "renditions": [{"name": name, **size.model_dump()} for name, size in sizes.items()],
        "reasons": {
            name: reason._asdict() | {"photos": survey.by_reason[name]}
            for name, reason in REASONS.items()
        },
        "failures": [asdict(cause) for cause in survey.failures.causes],
        "photos": [asdict(card) | {"tried": None} for card in cards],
    }


def _comparison(live: Manifest, other: Manifest | None, moves: Moves | None) -> dict[str, Any]:
    if moves is None:
        return {"comparison": None}
    label = "Trial" if other is None else "Earlier" if other.store is live.store else "Other"
    counts = {name: asdict(counts) for name, counts in moves.by_rendition.items()}
    return {"comparison": {"label": label, "counts": counts}}
