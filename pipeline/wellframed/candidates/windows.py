"""Windows of a target's shape, and their way to whole pixels."""

from wellframed.boxes import Box, Floats, Size, to_box, widest_window
from wellframed.records import Flag, Target


def smallest_zoom(size: Size, target: Target) -> float:
    """The share of the widest window's side below which pixels would need enlarging; at most 1."""
    if target.aspect is None or target.size is None:
        return 0.0
    return min(target.size[0] / widest_window(size, target.aspect)[0], 1.0)


def snap(window: Floats, size: Size, target: Target) -> Box:
    """The nearest box of whole pixels. Its sides are rounded, not its corners, to keep the ratio."""
    if target.aspect is None:
        return to_box(window, size)
    x1, y1, x2, y2 = (float(value) for value in window)
    width = min(max(round(x2 - x1), 1), size[0])
    height = min(max(round(y2 - y1), 1), size[1])
    left = min(max(round((x1 + x2 - width) / 2), 0), size[0] - width)
    top = min(max(round((y1 + y2 - height) / 2), 0), size[1] - height)
    return Box(left, top, left + width, top + height)


def resolution_flags(box: Box, target: Target) -> tuple[Flag, ...]:
    enlarged = target.size and (box.width < target.size[0] or box.height < target.size[1])
    return (Flag.LOW_RESOLUTION,) if enlarged else ()
