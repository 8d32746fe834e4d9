"""A trained network as a model: look once, shortlist by the rules, score, choose."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Protocol

import numpy as np

from wellframed.boxes import Floats, Pixels, frame
from wellframed.framing.heads import NO_BOXES, Detections
from wellframed.framing.shortlist import Shortlist, shortlist
from wellframed.models.people import Body, BodyFinder, find_people, partition_box, with_heads
from wellframed.network.architecture import Architecture
from wellframed.records import MIN_CONFIDENCE, Crop, Decision, Person, Target, View
from wellframed.saliency.regions import subjects_in_mask

BOXES_AT_ONCE = 1024  # for each photo; bounds the scorer's memory
RATING, OVERLAP = 0, 1  # the two parts of the scorer's verdict on a crop

Case = tuple[int, Target]  # a photo of a batch, and a crop wanted of it


class Runner(Protocol):
    """The network's two halves on a batch of one shape; see `Network` and `Scorer`."""

    def infer(self, pixels: Pixels) -> Sequence[Floats]:
        """The basic map and then, if the network has those heads, the people and subject maps."""

    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]: ...


class LearnedModel:
    """`fallback_detector` gives the people and subject maps where the network has no such heads."""

    def __init__(
        self,
        runner: Runner,
        architecture: Architecture,
        fallback_detector: Runner | None = None,
        find_bodies: BodyFinder | None = None,
    ) -> None:
        self.runner, self.fallback_detector, self.find_bodies = (
            runner,
            fallback_detector,
            find_bodies,
        )
        self.has_heatmap = architecture.scorer.predicts_heatmap
        self.keeps_subjects = architecture.keeps_subjects
        self._mix = 1 - architecture.overlap_share, architecture.overlap_share

    def decide(self, views: Sequence[View], targets: Sequence[Target]) -> list[Decision]:
        by_shape = defaultdict(list)
        for index, view in enumerate(views):
            by_shape[view.pixels.shape].append(index)
        decisions: dict[int, Decision] = {}
        for indices in by_shape.values():
            batch = self._decide_batch([views[index] for index in indices], targets)
            decisions.update(zip(indices, batch, strict=True))
        return [decisions[index] for index in range(len(views))]

    def score(self, view: View, boxes: Floats) -> Floats:
        return self.judge(view, boxes)[:, RATING]

    def judge(self, view: View, boxes: Floats) -> Floats:
        """The scorer's verdicts, [N, 2]."""
        bodies = self._bodies(view)
        if bodies is None:
            basic, people, _ = self._look([view], [bodies])
            return self._score_one(view, basic, people[0], boxes)
        basic = self.runner.infer(view.pixels[None])[0]  # scoring needs no heads, so no fallback
        return self._score_one(view, basic, bodies, boxes)

    def _decide_batch(self, views: list[View], targets: Sequence[Target]) -> list[Decision]:
        basic, people, subject_maps = self._look(views, [self._bodies(v) for v in views])
        offered: dict[Case, Shortlist] = {}
        subjects = []
        for index, view in enumerate(views):
            cast = Detections.of(people[index], view.size)
            to_keep = subject_maps[index] * self.keeps_subjects
            subjects.append(subjects_in_mask(subject_maps[index], view.size))
            for target in targets:
                offered[index, target] = shortlist(cast, to_keep, view.size, target, subjects[-1])

        # Most windows are close ones, which seldom win, so the wide ones are scored first.
        choose = partial(self._choose, views, basic, people)
        crops, heatmaps = choose({case: one.wide() for case, one in offered.items()})
        if closer := {case: one for case, one in offered.items() if one.goes_closer(crops[case])}:
            crops |= choose(closer)[0]

        decisions = []
        for index, view in enumerate(views):
            photo = view, basic[index : index + 1], people[index]
            score, merit = (partial(self._mixed, mix, *photo) for mix in ((1, 0), self._mix))
            decisions.append(
                Decision(
                    crops=tuple(crops[index, target] for target in targets),
                    people=tuple(one for one in people[index] if one.confidence >= MIN_CONFIDENCE),
                    subjects=subjects[index],
                    saliency=subject_maps[index],
                    heatmap=heatmaps[index] if self.has_heatmap else None,
                    runners_up=tuple(
                        offered[index, target].runners_up(crops[index, target], score, merit)
                        for target in targets
                    ),
                )
            )
        return decisions

    def _choose(
        self,
        views: list[View],
        basic: Floats,
        people: Sequence[Sequence[Person]],
        offered: dict[Case, Shortlist],
    ) -> tuple[dict[Case, Crop], Floats]:
        """The best of each shortlist, and the heatmaps, from one run of the scorer."""
        boxes: list[Floats] = [NO_BOXES] * len(views)
        places = {}
        for (index, target), one in offered.items():
            start = len(boxes[index])
            boxes[index] = np.vstack([boxes[index], one.windows])
            places[index, target] = index, slice(start, len(boxes[index]))
        verdicts, heatmaps = self._score(views, basic, people, boxes)
        scores, merits = verdicts[..., RATING], verdicts @ self._mix
        crops = {case: offered[case].best(scores[at], merits[at]) for case, at in places.items()}
        return crops, heatmaps

    def _mixed(
        self,
        mix: tuple[float, float],
        view: View,
        basic: Floats,
        people: Sequence[Person],
        boxes: Floats,
    ) -> Floats:
        mixed: Floats = self._score_one(view, basic, people, boxes) @ mix
        return mixed

    def _bodies(self, view: View) -> list[Body] | None:
        return None if self.find_bodies is None else self.find_bodies(view)

    def _look(
        self, views: list[View], bodies: list[list[Body] | None]
    ) -> tuple[Floats, list[list[Person]], Floats]:
        pixels = np.stack([view.pixels for view in views])
        basic, *maps = self.runner.infer(pixels)
        people_maps, subject_maps = (
            maps if self.fallback_detector is None else self.fallback_detector.infer(pixels)[1:]
        )
        people = []
        for view, people_map, given in zip(views, people_maps, bodies, strict=True):
            own = find_people(people_map, view.size)
            people.append(own if given is None else with_heads(given, own))
        return basic, people, subject_maps

    def _score_one(
        self, view: View, basic: Floats, people: Sequence[Person | Body], boxes: Floats
    ) -> Floats:
        return self._score([view], basic, [people], [boxes])[0][0, : len(boxes)]

    def _score(
        self,
        views: list[View],
        basic: Floats,
        people: Sequence[Sequence[Person | Body]],
        boxes: list[Floats],
    ) -> tuple[Floats, Floats]:
        """Verdicts [B, the most boxes that any photo has, 2], and the heatmaps."""
        padded = np.zeros((len(views), max(1, *map(len, boxes)), 4), np.float32)
        person = np.zeros((len(views), 4), np.float32)
        for index, view in enumerate(views):
            padded[index, : len(boxes[index])] = boxes[index] / frame(view.size)
            person[index] = partition_box(people[index], view.size)
        aspect = np.array([view.size[0] / view.size[1] for view in views], np.float32)
        chunks = [
            self.runner.score(basic, person, aspect, padded[:, start : start + BOXES_AT_ONCE])
            for start in range(0, padded.shape[1], BOXES_AT_ONCE)
        ]
        return np.concatenate([scores for scores, _ in chunks], axis=1), chunks[0][1]
