"""What the people head should give for a view of a labelled photo."""

import numpy as np

from wellframed.boxes import Floats, Size, area, frame
from wellframed.labels.example import PeopleLabels
from wellframed.training.augment import Framing

# The target's channels. The last two are NaN where nothing is known.
HEAT, KNOWN, PULL, HEAD_REACH, PERSON_REACH = 0, 1, 2, slice(3, 7), slice(7, 11)
FACE, FACING = 11, 12


def people_target(people: PeopleLabels | None, framing: Framing, cells: Size) -> Floats:
    """A bump on each head, and under it the reaches to that head's and its owner's edges."""
    target = np.zeros((FACING + 1, cells[1], cells[0]), np.float32)
    target[FACE:] = np.nan
    if people is None:
        return target
    uncut = framing.shares(people.heads) * frame(cells)
    heads, bodies, unknown, faceless = (
        framing.shares(boxes).clip(0, 1) * frame(cells)
        for boxes in (people.heads, people.bodies, people.unknown, people.faceless)
    )
    visible = area(heads) > 0.5 * area(uncut)
    target[KNOWN] = 1
    for channel, boxes in ((KNOWN, np.vstack([unknown, heads[~visible]])), (FACE, faceless)):
        for x1, y1, x2, y2 in boxes:
            target[channel, int(y1) : int(np.ceil(y2)), int(x1) : int(np.ceil(x2))] = 0
    ys, xs = np.indices(cells[::-1]) + 0.5
    for index in np.flatnonzero(visible):
        head, body = heads[index], bodies[index]
        centre, spread = (head[:2] + head[2:]) / 2, np.maximum((head[2:] - head[:2]) / 5, 0.55)
        bump = np.exp(
            -(((xs - centre[0]) / spread[0]) ** 2 + ((ys - centre[1]) / spread[1]) ** 2) / 2
        )
        bump /= bump.max()
        mine = (bump > target[HEAT]) & (bump > 0.02)
        target[HEAT, mine], target[KNOWN, mine] = bump[mine], 1
        target[FACING, mine] = people.facing[index] * (-1 if framing.mirrored else 1)
        if not people.guessed[index]:
            target[FACE, mine] = 1
        # Larger heads count for more, though not by as much as their area.
        pull = np.where(bump > 0.3, bump, 0)
        target[PULL, mine] = (pull / np.sqrt(pull.sum()))[mine]
        for channels, (x1, y1, x2, y2) in ((HEAD_REACH, head), (PERSON_REACH, body)):
            reach = np.stack([xs - x1, ys - y1, x2 - xs, y2 - ys])
            target[channels, mine] = np.maximum(reach[:, mine], 0.05)
    return target
