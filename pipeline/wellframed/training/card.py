"""The card that a training run leaves in its model's folder."""

from collections import Counter
from typing import Any

from wellframed.evaluation.report import Figure, as_table
from wellframed.labels.example import Example
from wellframed.training.recipe import Recipe


def model_card(recipe: Recipe, examples: list[Example], kept: dict[str, Any]) -> str:
    counts = Counter((example.dataset, example.split) for example in examples)
    datasets = "\n".join(
        f"| {name} | {counts[name, 'train']} | {counts[name, 'validation']} |"
        for name in sorted({example.dataset for example in examples})
    )
    figures = {name: Figure(**values) for name, values in kept["validation"].items()}
    return f"""\
# A wellframed model

Use it with `wellframed crop SOURCE DEST --model FOLDER` or `Cropper(model=FOLDER)`.
The terms of the data below, and of the trunk's weights, may limit how it can be used.

## Data

| Data set | Training photos | Validation photos |
|---|---:|---:|
{datasets}

## Validation

Epoch {kept["epoch"]} of {recipe.epochs} was kept. These figures chose it, so they flatter it a
little: `wellframed evaluate` measures on the test share. `history.json` has every epoch.

{as_table(figures)}

## Recipe

```json
{recipe.model_dump_json(indent=2)}
```
"""
