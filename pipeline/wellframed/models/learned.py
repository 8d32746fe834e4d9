"""A trained network as a model: run it once a photo, decode its maps, then choose the crops."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from wellframed.boxes import Floats, Indices, Pixels, Size
from wellframed.framing.choice import choose
from wellframed.framing.regions import DetectedBox, Detections, weigh_regions, with_main_object
from wellframed.models.decoding import find_regions
from wellframed.models.people import (
    Body,
    BodyFinder,
    find_people_in_batch,
    partition_box,
    with_heads,
)
from wellframed.network.architecture import Architecture
from wellframed.records import MIN_CONFIDENCE, Decision, Person, Target, View
from wellframed.saliency.subjects import subjects_in_mask

BOXES_AT_ONCE = 1024  # for each photo; bounds the scorer's memory
RATING, OVERLAP = 0, 1  # the scorer's two outputs for a crop


class Runner(Protocol):
    """The network's two halves on a batch of one shape; see `Network` and `Scorer`."""

    def infer(self, pixels: Pixels) -> Sequence[Floats]:
        """The basic map, then those that the network has of the people, subject and region maps."""

    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]: ...


class LearnedModel:
    """`fallback_detector` finds people, subjects and regions for a network that cannot."""

    def __init__(
        self,
        runner: Runner,
        architecture: Architecture,
        fallback_detector: "LearnedModel | None" = None,
        find_bodies: BodyFinder | None = None,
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
        for indices in by_shape.values():
            batch, found, maps = self._detect([views[index] for index in indices])
            batches.append(batch)
            photos += found
            subject_maps += list(maps)

        ranked = choose(photos, targets, lambda *windows: self._rank(batches, *windows))
        predicts = self.architecture.scorer.predicts_heatmap
        heatmaps = [one for batch in batches for one in batch.heatmaps()] if predicts else None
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
            batch = self._detect([view])[0]
        else:  # the given person is all that scoring needs, so no detector runs
            basic = self.runner.infer(view.pixels[None])[0]
            batch = _Batch(self.runner, basic, [view.size], [bodies])
        return batch.score(np.zeros(len(boxes), np.intp), boxes)

    def _bodies(self, view: View) -> list[Body] | None:
        return None if self.find_bodies is None else self.find_bodies(view)

    def _detect(self, views: list[View]) -> tuple["_Batch", list[Detections], Floats]:
        """For views of one shape: what the scorer needs, the detections and the subject maps."""
        pixels, sizes = np.stack([view.pixels for view in views]), [view.size for view in views]
        basic, *maps = self.runner.infer(pixels)
        detector = self.fallback_detector or self
        if detector is not self:
            maps = list(detector.runner.infer(pixels)[1:])
        people_maps, subject_maps, *region_maps = maps
        everyone = find_people_in_batch(people_maps, sizes)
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
            photos.append(Detections(view.size, people, regions, subjects, kept_map))
        batch = _Batch(self.runner, basic, sizes, [photo.people for photo in photos])
        return batch, photos, subject_maps

    def _rank(self, batches: Sequence["_Batch"], photo_of: Indices, boxes: Floats) -> Floats:
        """The `ScoreWindows` that `choose` calls. Photos are counted through all the batches."""
        firsts = np.cumsum([0, *(len(batch.frames) for batch in batches)])
        bounds = np.searchsorted(photo_of, firsts)
        outputs = np.concatenate(
            [
                batch.score(photo_of[start:end] - first, boxes[start:end])
                for batch, first, start, end in zip(
                    batches, firsts, bounds, bounds[1:], strict=False
                )
                if start < end
            ]
        )
        mix = self.architecture.overlap_share
        outputs[:, 1] = (1 - mix) * outputs[:, RATING] + mix * outputs[:, OVERLAP]
        return outputs


class _Batch:
    """Photos of one shape after the trunk has run, ready for the scorer."""

    def __init__(
        self,
        runner: Runner,
        basic: Floats,
        sizes: Sequence[Size],
        people: Sequence[Sequence[Person | Body]],
    ) -> None:
        self.frames = np.array([(*size, *size) for size in sizes], float)
        person = np.array(list(map(partition_box, people, sizes)), np.float32)
        aspect = (self.frames[:, 0] / self.frames[:, 1]).astype(np.float32)
        self._runner, self._inputs = runner, (basic, person, aspect)
        self._heatmaps: Floats | None = None

    def score(self, photo_of: Indices, boxes: Floats) -> Floats:
        """Each box's photo [M], in rising order, and the boxes [M, 4] in pixels -> [M, 2]."""
        slots = np.arange(len(boxes)) - np.searchsorted(photo_of, photo_of)
        padded = np.zeros((len(self.frames), slots.max(initial=0) + 1, 4), np.float32)
        padded[photo_of, slots] = boxes / self.frames[photo_of]
        chunks = []
        for start in range(0, padded.shape[1], BOXES_AT_ONCE):
            chunk = padded[:, start : start + BOXES_AT_ONCE]
            outputs, self._heatmaps = self._runner.score(*self._inputs, chunk)
            chunks.append(outputs)
        scores: Floats = np.concatenate(chunks, axis=1)[photo_of, slots]
        return scores

    def heatmaps(self) -> Floats:
        """They are a by-product of scoring, so the scorer runs for them only if it has not yet."""
        if self._heatmaps is None:
            self.score(np.zeros(0, np.intp), np.zeros((0, 4)))
        assert self._heatmaps is not None
        return self._heatmaps
