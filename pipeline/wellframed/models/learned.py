"""A trained network as a model: run it once a photo, decode its maps, then choose the crops."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wellframed.boxes import Floats, Indices, Size
from wellframed.framing.choice import choose
from wellframed.framing.regions import DetectedBox, Detections, weigh_regions, with_main_object
from wellframed.models.decoding import find_regions
from wellframed.models.people import (
    Body,
    BodyDetector,
    find_people_in_batch,
    partition_box,
    with_heads,
)
from wellframed.network.architecture import Architecture
from wellframed.network.base import Arrays, Runner
from wellframed.records import MIN_CONFIDENCE, Decision, Person, Target, View
from wellframed.saliency.subjects import subjects_in_mask

BOXES_AT_ONCE = 1024  # for each photo; bounds the scorer's memory
RATING, OVERLAP = 0, 1  # the scorer's two outputs for a crop


class LearnedModel:
    """`fallback_detector` finds people, subjects and regions for a network that cannot."""

    def __init__(
        self,
        runner: Runner,
        architecture: Architecture,
        fallback_detector: "LearnedModel | None" = None,
        find_bodies: BodyDetector | None = None,
    ) -> None:
        self.runner, self.architecture = runner, architecture
        self.fallback_detector, self.find_bodies = fallback_detector, find_bodies
        self.keeps_subjects = architecture.keeps_subjects

    def decide(self, views: Sequence[View], targets: Sequence[Target]) -> list[Decision]:
        by_shape = defaultdict(list)
        for index, view in enumerate(views):
            by_shape[view.pixels.shape].append(index)
        # From here on, photos of one shape lie together.
        order = [index for indices in by_shape.values() for index in indices]
        batches: list[_Batch] = []
        photos: list[Detections] = []
        subject_maps: list[Floats] = []
        groups = [[views[index] for index in indices] for indices in by_shape.values()]
        for group, outputs in zip(groups, self._infer(groups), strict=True):
            batch, found, maps = self._detect(group, outputs)
            batches.append(batch)
            photos += found
            subject_maps += list(maps)

        ranked = choose(photos, targets, lambda *windows: self._rank(batches, *windows))
        predicts = self.architecture.scorer.predicts_heatmap
        heatmaps = self._heatmaps(batches) if predicts else None
        decisions = {}
        for place, (photo, crops) in enumerate(zip(photos, ranked, strict=True)):
            decisions[order[place]] = Decision(
                crops=tuple(own[0] for own in crops),
                people=tuple(one for one in photo.people if one.confidence >= MIN_CONFIDENCE),
                subjects=tuple(photo.subjects),
                saliency=subject_maps[place],
                heatmap=heatmaps[place] if heatmaps else None,
                runners_up=tuple(own[1:] for own in crops),
                regions=tuple(one for one in photo.regions if one.confidence >= MIN_CONFIDENCE),
            )
        return [decisions[index] for index in range(len(views))]

    def score(self, view: View, boxes: Floats) -> Floats:
        return self.scorer_outputs(view, boxes)[:, RATING]

    def scorer_outputs(self, view: View, boxes: Floats) -> Floats:
        """[N, 4] -> [N, 2]: each box's rating, and its expected overlap with a best crop."""
        bodies = self._bodies(view)
        if bodies is None:
            batch = self._detect([view], *self._infer([[view]]))[0]
        else:  # the given person is all that scoring needs, so no detector runs
            basic = self.runner.infer(view.pixels[None])[0]
            batch = _Batch(basic, [view.size], [bodies])
        return _score(self.runner, [(batch, np.zeros(len(boxes), np.intp), boxes)])

    def _bodies(self, view: View) -> list[Body] | None:
        return None if self.find_bodies is None else self.find_bodies(view)

    def _infer(self, groups: Sequence[Sequence[View]]) -> list[Arrays]:
        """For each group of views of one shape: the basic map, then the detector's maps."""
        pixels = [[np.stack([view.pixels for view in group])] for group in groups]
        own = self.runner.run("infer", pixels)
        if self.fallback_detector is None:
            return own
        detected = self.fallback_detector.runner.run("infer", pixels)
        return [[one[0], *other[1:]] for one, other in zip(own, detected, strict=True)]

    def _detect(
        self, views: list[View], outputs: Arrays
    ) -> tuple["_Batch", list[Detections], Floats]:
        """For views of one shape: what the scorer needs, the detections and the subject maps."""
        sizes, detector = [view.size for view in views], self.fallback_detector or self
        basic, people_maps, subject_maps, *region_maps = outputs
        knows_crowds = bool(detector.architecture.standard_kinds)
        everyone = find_people_in_batch(people_maps, sizes, knows_crowds)
        detected: list[list[DetectedBox]] = [[] for _ in views]
        if region_maps:
            detected = find_regions(region_maps[0], detector.architecture.region_kinds, sizes)

        photos = []
        for view, own, boxes, mask in zip(views, everyone, detected, subject_maps, strict=True):
            given = self._bodies(view)
            people = own if given is None else with_heads(given, own)
            subjects = subjects_in_mask(mask, view.size)
            regions = weigh_regions(view.size, people, boxes)
            if self.keeps_subjects:
                regions = with_main_object(regions, subjects, mask)
            kept_map = mask if self.keeps_subjects else None
            photos.append(Detections(view.size, people, regions, subjects, kept_map, view.surround))
        batch = _Batch(basic, sizes, [photo.people for photo in photos])
        return batch, photos, subject_maps

    def _rank(self, batches: Sequence["_Batch"], photo_of: Indices, boxes: Floats) -> Floats:
        """The `ScoreWindows` that `choose` calls. Photos are counted through all the batches."""
        firsts = np.cumsum([0, *(len(batch.frames) for batch in batches)])
        bounds = np.searchsorted(photo_of, firsts)
        parts = [
            (batch, photo_of[start:end] - first, boxes[start:end])
            for batch, first, start, end in zip(batches, firsts, bounds, bounds[1:], strict=False)
            if start < end
        ]
        outputs = _score(self.runner, parts)
        mix = self.architecture.overlap_share
        outputs[:, 1] = (1 - mix) * outputs[:, RATING] + mix * outputs[:, OVERLAP]
        return outputs

    def _heatmaps(self, batches: Sequence["_Batch"]) -> list[Floats]:
        """They are a by-product of scoring, so the scorer runs for them only if it has not yet."""
        no_boxes = np.zeros(0, np.intp), np.zeros((0, 4))
        if unscored := [(batch, *no_boxes) for batch in batches if not batch.heatmaps]:
            _score(self.runner, unscored)
        return [heatmap for batch in batches for heatmap in batch.heatmaps]


class _Batch:
    """Photos of one shape after the trunk has run, ready for the scorer."""

    def __init__(
        self, basic: Floats, sizes: Sequence[Size], people: Sequence[Sequence[Person | Body]]
    ) -> None:
        self.frames = np.array([(*size, *size) for size in sizes], float)
        person = np.array(list(map(partition_box, people, sizes)), np.float32)
        aspect = (self.frames[:, 0] / self.frames[:, 1]).astype(np.float32)
        self.inputs = basic, person, aspect
        self.heatmaps: list[Floats] = []


def _score(runner: Runner, parts: Sequence[tuple[_Batch, Indices, Floats]]) -> Floats:
    """Batches, each with its boxes' photos [M] in rising order and the boxes [M, 4] in pixels
    -> all the boxes' outputs [sum of M, 2]."""
    calls, places = list[Arrays](), []
    for batch, photo_of, boxes in parts:
        slots = np.arange(len(boxes)) - np.searchsorted(photo_of, photo_of)
        padded = np.zeros((len(batch.frames), slots.max(initial=0) + 1, 4), np.float32)
        padded[photo_of, slots] = boxes / batch.frames[photo_of]
        starts = range(0, padded.shape[1], BOXES_AT_ONCE)
        places.append((slice(len(calls), len(calls) + len(starts)), slots))
        calls += [(*batch.inputs, padded[:, start : start + BOXES_AT_ONCE]) for start in starts]
    results, scores = runner.run("score", calls), []
    for (batch, photo_of, _), (own, slots) in zip(parts, places, strict=True):
        chunks, heatmaps = zip(*results[own], strict=True)
        batch.heatmaps = list(heatmaps[0])
        scores.append(np.concatenate(chunks, axis=1)[photo_of, slots])
    return np.concatenate(scores)
