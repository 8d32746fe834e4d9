"""The card that a training run leaves in its model's folder."""

from collections import Counter

from wellframed.evaluation.report import Figure, as_table
from wellframed.training.epochs import Epoch
from wellframed.training.setup import Setup


def model_card(setup: Setup, kept: Epoch) -> str:
    recipe, examples = setup.recipe, setup.examples
    counts = Counter((example.dataset, example.split) for example in examples)
    datasets = "\n".join(
        f"| {name} | {counts[name, 'train']} | {counts[name, 'validation']} |"
        for name in sorted({example.dataset for example in examples})
    )
    figures = {name: Figure(**values) for name, values in kept["validation"].items()}
    return f"""\
# A wellframed model

Use it with `wellframed crop SOURCE DEST --model FOLDER` or `Cropper(model=FOLDER)`.
The terms of the data below, and of the weights that it started from, may limit how it can be used.

## Data

| Data set | Training photos | Validation photos |
|---|---:|---:|
{datasets}

## Validation

Epoch {kept["epoch"]} of {recipe.epochs} was kept. These figures chose it, so they are a
little optimistic: `wellframed evaluate` measures on the test split. `history.json` and
`curves.png` show every epoch.

{as_table(figures)}

## Recipe

```json
{recipe.model_dump_json(indent=2)}
```
"""
