"""What is wrong with a window, whatever the scorer makes of it. Costs are in points of score."""

import numpy as np

from wellframed.boxes import Floats, Size, area, fraction_inside, frame, mass_fraction
from wellframed.framing.heads import WHOLE, Detections, risk_of_loss

SLICED_HEAD = 4.0
LOST_HEAD = 0.3
RISK = 5.0
NOTICEABLE_HEAD = 0.1  # of the window's side: slicing a smaller head matters less

AT_THE_NECK, AT_THE_ANKLES, FACING_THE_EDGE = 0.3, 0.2, 0.2
SHOULDERS = 1.0  # in heads below the chin
STANDING = 4.0  # a body this many heads tall shows its legs
SHINS = 0.2  # of its height
LOOKING_ROOM = 1.5  # in heads, before a face in profile

LOST_SUBJECT = 2.0  # for all of it
SALIENT = 0.3  # fainter parts of the subject map count for nothing
TOP_HEAVY = 2.0  # a subject's top counts this much more than its foot: there an animal has its head


def bystander_costs(windows: Floats, cast: Detections, others: np.ndarray) -> Floats:
    """For the heads that need not be held: best all in, next best all out."""
    heads = cast.heads[others]
    inside = fraction_inside(windows, heads)
    sliced = (inside > 1 - WHOLE) & (inside < WHOLE)
    lost = inside < WHOLE
    noticeable = np.minimum(np.sqrt(area(heads) / area(windows)[:, None]) / NOTICEABLE_HEAD, 1)
    weights = noticeable**2 * np.where(cast.prominent, 1, cast.confidence**2)[others]
    costs: Floats = (weights * (SLICED_HEAD * sliced + LOST_HEAD * lost)).sum(1)
    return costs


def risk_costs(windows: Floats, cast: Detections, size: Size) -> Floats:
    """For losing, or coming near to, a head that may be a prominent one."""
    return RISK * risk_of_loss(windows, cast.heads, cast.chance, size)


def figure_costs(windows: Floats, cast: Detections, size: Size) -> Floats:
    """For ending at the main person's neck or ankles, or just before their face.

    An edge that is the photo's own cuts nothing.
    """
    if not cast.prominent[:1].any():
        return np.zeros(len(windows))
    (left, top, right, chin), (_, crown, _, feet) = cast.heads[0], cast.bodies[0]
    bottom, facing = windows[:, 3], cast.facing[0]
    costs = AT_THE_NECK * np.clip(1 - (bottom - chin) / (SHOULDERS * (chin - top)), 0, 1)
    if feet - crown > STANDING * (chin - top) and feet < size[1] - 0.2 * (chin - top):
        costs += AT_THE_ANKLES * ((bottom > feet - SHINS * (feet - crown)) & (bottom < feet))
    costs *= bottom < size[1] - 1
    before = windows[:, 2] - right if facing > 0 else left - windows[:, 0]
    cramped = np.clip(1 - before / (LOOKING_ROOM * (right - left)), 0, 1)
    at_the_frame = before > (size[0] - right if facing > 0 else left) - 1
    total: Floats = costs + FACING_THE_EDGE * abs(facing) * cramped * ~at_the_frame
    return total


def subject_costs(windows: Floats, subject_map: Floats, size: Size) -> Floats:
    """For the share of the salient subjects that is left out, less where the map is unsure."""
    salient = np.where(subject_map > SALIENT, subject_map, 0)
    rows = salient.sum(1)
    total = max(float(rows.sum()), 1e-9)
    certainty = float((salient**2).sum()) / total
    weights = 1 + TOP_HEAVY * (1 - np.cumsum(rows) / total) ** 2
    lost = 1 - mass_fraction(weights[:, None] * salient, windows / frame(size))
    return LOST_SUBJECT * certainty**2 * lost
