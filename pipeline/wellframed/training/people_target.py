"""What the people head should give for a view of a labelled photo."""

import numpy as np

from wellframed.boxes import Floats, Size, area, frame
from wellframed.labels.example import PeopleLabels
from wellframed.training.augment import Transform

# The target's channels. The last two are NaN where nothing is known.
HEATMAP, VALID, BOX_WEIGHT, HEAD_OFFSETS, PERSON_OFFSETS = 0, 1, 2, slice(3, 7), slice(7, 11)
FACE, FACING = 11, 12


def people_target(people: PeopleLabels | None, transform: Transform, cells: Size) -> Floats:
    """A Gaussian on each head, and under it the LTRB offsets of the head and of the body."""
    target = np.zeros((FACING + 1, cells[1], cells[0]), np.float32)
    target[FACE:] = np.nan
    if people is None:
        return target
    uncut = transform.apply_to_boxes(people.heads) * frame(cells)
    heads, bodies, unknown, faceless = (
        transform.apply_to_boxes(boxes).clip(0, 1) * frame(cells)
        for boxes in (people.heads, people.bodies, people.unknown, people.faceless)
    )
    visible = area(heads) > 0.5 * area(uncut)
    target[VALID] = 1
    for channel, boxes in ((VALID, np.vstack([unknown, heads[~visible]])), (FACE, faceless)):
        for x1, y1, x2, y2 in boxes:
            target[channel, int(y1) : int(np.ceil(y2)), int(x1) : int(np.ceil(x2))] = 0
    ys, xs = np.indices(cells[::-1]) + 0.5
    for index in np.flatnonzero(visible):
        head, body = heads[index], bodies[index]
        centre, spread = (head[:2] + head[2:]) / 2, np.maximum((head[2:] - head[:2]) / 5, 0.55)
        gaussian = np.exp(
            -(((xs - centre[0]) / spread[0]) ** 2 + ((ys - centre[1]) / spread[1]) ** 2) / 2
        )
        gaussian /= gaussian.max()
        mine = (gaussian > target[HEATMAP]) & (gaussian > 0.02)
        target[HEATMAP, mine], target[VALID, mine] = gaussian[mine], 1
        target[FACING, mine] = people.facing[index] * (-1 if transform.mirrored else 1)
        if not people.guessed[index]:
            target[FACE, mine] = 1
        # Larger heads count for more, though not by as much as their area.
        weight = np.where(gaussian > 0.3, gaussian, 0)
        target[BOX_WEIGHT, mine] = (weight / np.sqrt(weight.sum()))[mine]
        for channels, (x1, y1, x2, y2) in ((HEAD_OFFSETS, head), (PERSON_OFFSETS, body)):
            offsets = np.stack([xs - x1, ys - y1, x2 - xs, y2 - ys])
            target[channels, mine] = np.maximum(offsets[:, mine], 0.05)
    return target
