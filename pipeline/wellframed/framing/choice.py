"""The choice of crops for a batch of photos: windows, costs, a shortlist, the scorer, the best.

It runs in NumPy on the host, whether the network runs on a CPU or a GPU. No step mixes photos or
targets, so a crop depends neither on its batch nor on the other sizes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wellframed.boxes import Box, Floats, Indices, Mask, holds, iou
from wellframed.framing.borders import inside_border, moved, picture_for
from wellframed.framing.constraints import Constraints, fits
from wellframed.framing.costs import WEIGHTS, named_costs, region_table, weighted_sum
from wellframed.framing.focus import regions_for
from wellframed.framing.losses import loss_flags, padded_window
from wellframed.framing.regions import Detections
from wellframed.framing.whole import Plan, plan_for
from wellframed.framing.windows import Windows, resolution_flags, snap, windows_for
from wellframed.records import Crop, Flag, Framing, Region, Target

MAX_EXTRA_COST = 0.6  # no score makes up for costing this much more than the cheapest window
SHORTLIST = 27  # windows of one search in one call of the scorer
WIDE, NEARLY_CLOSE = 0.75, 0.85  # zooms
SAME_CROP = 0.75  # IoU from which two crops are not distinct

# Each window's photo [M], in rising order, and the windows [M, 4] -> [M, 2]: the score that is
# reported, and the selection score by which windows are ranked.
ScoreWindows = Callable[[Indices, Floats], Floats]


class _Request(NamedTuple):
    """One target of one photo."""

    photo: int
    plan: Plan
    regions: Sequence[Region]
    searches: slice  # its rows among the batch's searches: one, or several for a free shape

    @property
    def target(self) -> Target:
        return self.plan.target


def choose(
    photos: Sequence[Detections], targets: Sequence[Target], scorer: ScoreWindows
) -> list[list[tuple[Crop, ...]]]:
    """For each photo and each target, up to `target.count` distinct crops, the best first."""
    if not (photos and targets):
        return [[] for _ in photos]
    # From here on a photograph is a photo of its own, without any bars or border around it.
    pictures: list[Detections] = []
    asked, owners, origins = [], [], []
    for owner, photo in enumerate(photos):
        picture = None
        for target in targets:
            within = picture_for(photo, target)
            if within != picture:
                picture = within
                pictures.append(inside_border(photo, picture))
                owners.append(owner)
                origins.append(picture[:2] * 2)
            if target.keep is not None:
                target = replace(target, keep=moved(target.keep, -picture.x1, -picture.y1))
            asked.append((len(pictures) - 1, target))
    owner_of, origin_of = np.array(owners), np.array(origins, np.float32)

    def in_photos(picture_of: Indices, windows: Floats) -> Floats:
        return scorer(owner_of[picture_of], windows + origin_of[picture_of])

    crops = [
        tuple(replace(one, box=moved(one.box, *origins[index][:2])) for one in found)
        for (index, _), found in zip(asked, _choose(pictures, asked, in_photos), strict=True)
    ]
    return [crops[first : first + len(targets)] for first in range(0, len(crops), len(targets))]


def _choose(
    photos: Sequence[Detections], asked: Sequence[tuple[int, Target]], scorer: ScoreWindows
) -> list[list[Crop]]:
    """`asked` holds a photo's index and a target for each request, photo by photo."""
    requests, searches, tables = _requests(photos, asked)
    counts = [one.searches.stop - one.searches.start for one in requests]
    starts = [one.searches.start for one in requests]
    photo_of = np.repeat([one.photo for one in requests], counts)

    windows = windows_for(searches)
    costs = named_costs(windows, photos, photo_of, tables)
    total = np.where(windows.allowed, weighted_sum(costs), np.inf)  # [C, N]
    lowest = np.minimum.reduceat(total.min(1), starts).repeat(counts)
    affordable = total <= lowest[:, None] + MAX_EXTRA_COST

    scores = np.full((*total.shape, 2), -np.inf, np.float32)

    def score(chosen: Mask) -> Floats:
        """Run the scorer on these windows. Every window's value so far, [C, N]."""
        rows, columns = np.nonzero(chosen)
        if len(rows):
            scores[rows, columns] = scorer(photo_of[rows], windows.edges[:, rows, columns].T)
        return scores[..., 1] - total

    # Close windows seldom win, so they are scored only where the best wide one is nearly close.
    is_wide = windows.zooms > WIDE
    values = score(_shortlist(affordable & is_wide) | _cheapest(total, affordable))
    best = _best(values, requests)
    goes_closer = (windows.zooms[best] < NEARLY_CLOSE).repeat(counts)
    if goes_closer.any():
        best = _best(score(_shortlist(affordable & ~is_wide) & goes_closer[:, None]), requests)

    winners = zip(requests, windows.edges[:, *best].T.tolist(), scores[best].tolist(), strict=True)
    crops = [[_crop(photos, one, window, score)] for one, window, (score, _) in winners]
    _pad(crops, photos, requests, scorer)
    for request, found in zip(requests, crops, strict=True):
        is_searched = request.plan.placed is None and Flag.PADDED not in found[0].flags
        if request.target.count > 1 and is_searched:
            found += _runners_up(found[0], photos, request, windows, total, costs, scorer)
    return crops


def _requests(
    photos: Sequence[Detections], asked: Sequence[tuple[int, Target]]
) -> tuple[list[_Request], list[Constraints], list[Floats]]:
    """The requests photo by photo, their searches, and each search's table of regions."""
    requests, tables = [], []
    searches: list[Constraints] = []

    @cache
    def weighed(index: int, framing: Framing) -> tuple[Sequence[Region], Floats]:
        regions = regions_for(framing, photos[index])
        return regions, region_table(regions)

    for index, target in asked:
        regions, table = weighed(index, target.framing)
        plan = plan_for(target, photos[index], regions)
        rows = slice(len(searches), len(searches) + len(plan.searches))
        requests.append(_Request(index, plan, regions, rows))
        searches += plan.searches
        tables += [table] * len(plan.searches)
    return requests, searches, tables


def _shortlist(candidates: Mask) -> Mask:
    """The first few of each search, which are well spread since coarse places come first."""
    chosen: Mask = candidates & (candidates.cumsum(1, dtype=np.int16) <= SHORTLIST)
    return chosen


def _cheapest(total: Floats, affordable: Mask) -> Mask:
    chosen: Mask = affordable & (np.arange(total.shape[1]) == total.argmin(1)[:, None])
    return chosen


def _best(values: Floats, requests: Sequence[_Request]) -> tuple[Indices, Indices]:
    """Each request's best window, as its row and column in `values`."""
    highest = values.max(1).tolist()
    ranges = (range(one.searches.start, one.searches.stop) for one in requests)
    rows = np.array([max(own, key=highest.__getitem__) for own in ranges])
    return rows, values.argmax(1)[rows]


def _crop(
    photos: Sequence[Detections], request: _Request, window: Floats | Sequence[float], score: float
) -> Crop:
    target, plan = request.target, request.plan
    box, bars = plan.placed or (snap(window, photos[request.photo].size, target), None)
    padded = (Flag.PADDED,) if bars or target.needs_bars(box) else ()
    flags = _losses(box, request) + padded + resolution_flags(box, target, bars)
    return Crop(box, score, flags, bars)


def _losses(box: Box, request: _Request) -> tuple[Flag, ...]:
    """Where the subject's extent is known, it says more than the detections do."""
    subject = request.plan.subject
    if subject is not None and holds(box, subject):
        return ()
    flags = loss_flags(box, request.regions)
    return flags if subject is None or Flag.SUBJECT_CUT in flags else (*flags, Flag.SUBJECT_CUT)


def _pad(
    crops: list[list[Crop]],
    photos: Sequence[Detections],
    requests: Sequence[_Request],
    scorer: ScoreWindows,
) -> None:
    """Replace each crop that was placed, or needs bars to hold its `keep` or to lose nothing."""
    windows = {}
    for index, request in enumerate(requests):
        target, regions, placed = request.target, request.regions, request.plan.placed
        size, box = photos[request.photo].size, crops[index][0].box
        aspect = target.aspect or size[0] / size[1]
        if placed is not None:
            windows[index] = np.array(placed.box, float)
        elif not fits(target.keep, size, aspect) or (target.pad and _losses(box, request)):
            windows[index] = padded_window(box, regions, size, aspect, target.keep)
    if windows:
        owners = np.array([requests[index].photo for index in windows])
        scores = scorer(owners, np.array(list(windows.values())))[:, 0].tolist()
        for (index, window), score in zip(windows.items(), scores, strict=True):
            crops[index] = [_crop(photos, requests[index], window, score)]


def _runners_up(
    first: Crop,
    photos: Sequence[Detections],
    request: _Request,
    windows: Windows,
    total: Floats,
    costs: dict[str, Floats],
    scorer: ScoreWindows,
) -> list[Crop]:
    """Each is the best window that is unlike all before it. They may leave out more subject."""
    rows = request.searches
    of_rules = total[rows] - WEIGHTS["subject_left_out"] * costs["subject_left_out"][rows]
    pool = of_rules <= of_rules.min() + MAX_EXTRA_COST
    candidates = windows.edges[:, rows][:, pool].T
    scores = scorer(np.full(len(candidates), request.photo), candidates)
    crops = [first]
    for index in np.argsort(total[rows][pool] - scores[:, 1], kind="stable"):
        crop = _crop(photos, request, candidates[index], float(scores[index, 0]))
        loses = request.target.pad and _losses(crop.box, request)
        if not loses and is_distinct(crop.box, crops):
            crops.append(crop)
        if len(crops) == request.target.count:
            break
    return crops[1:]


def is_distinct(box: Box, others: Sequence[Crop]) -> bool:
    overlaps = iou(np.array([box], float), np.array([one.box for one in others], float))
    return bool(overlaps.max() < SAME_CROP)
