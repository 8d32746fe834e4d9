"""A picture of how a run is going."""

import io

from matplotlib.figure import Figure

from wellframed.training.epochs import SELECTION_WEIGHTS, Epoch


def draw_curves(history: list[Epoch]) -> bytes:
    """A PNG: the training losses beside the validation measures that judge an epoch."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    numbers = [epoch["epoch"] for epoch in history]
    for name, last in history[-1]["losses"].items():
        if last:
            left.plot(numbers, [epoch["losses"][name] for epoch in history], ".-", label=name)
    for name in SELECTION_WEIGHTS:
        if name in history[-1]["validation"]:
            values = [epoch["validation"][name]["value"] for epoch in history]
            right.plot(numbers, values, ".-", label=name)
    for axes, title in ((left, "Training losses"), (right, "Validation")):
        axes.set(title=title, xlabel="epoch")
        axes.locator_params(axis="x", integer=True)
        axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
