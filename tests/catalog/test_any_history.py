"""Whatever has happened to a DEST, the next run leaves it as a fresh run into an empty one does."""

import itertools
import random
from contextlib import suppress

import pytest

from support.catalogue import SIZES, Catalogue, jpeg
from support.editor import Editor
from support.faults import Killed, dying
from wellframed import Catalog, WellframedError
from wellframed.catalog.verify import verify
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.snapshot import read_current, read_history
from wellframed.manifest.takedowns import read_tombstone
from wellframed.settings import CropSettings

KEYS = [f"{number}.jpg" for number in range(7)]
EDITS = ["a,box,70,40,110,80", "a,box,0,0,30,30", ",whole", "a,remove", ",remove"]
SETTINGS = [
    *({"model": name} for name in ("default", "gbvs")),
    *({"renditions": {"a": SIZES["a"] | {"quality": quality}}} for quality in (50, 85)),
    *({"renditions": {"b": size}} for size in SIZES.values()),
    *({"limits": {"max_pixels": pixels}} for pixels in (15_000, 10**6)),
    *({"stable_names": is_on} for is_on in (True, False, False)),
    {"drop_sizes": ("b",)},
    *({"renditions": {"a": SIZES["a"] | {"scales": scales}}} for scales in ([2], [])),
    *({"renditions": {"b": SIZES["b"] | {"exclude": keys}}} for keys in (KEYS[:3], [])),
    {"maps": True},
    {"reapply": True},
    {"limit": 2},
    {"render": False},
]


@pytest.mark.parametrize("seed", range(12))
def test_any_history_ends_as_a_fresh_run(catalogue, hurried, tmp_path, capsys, seed):
    choose, editor = random.Random(seed), Editor(catalogue, tmp_path, capsys)
    catalog = Catalog(catalogue.dest.address)
    pictures = [jpeg(), jpeg(), jpeg(), jpeg(200, 100), b"broken"]

    def edit():
        return editor.table(f"{choose.choice(KEYS)},{choose.choice(EDITS)}")

    def run():
        options = choose.choice([{}, {"overrides": edit()}, *choose.sample(SETTINGS, 3)])
        catalogue.run(allow_removals=True, **options)

    def roll_back_some():
        history = read_history(catalogue.dest, read_current(catalogue.dest)[0])
        roll_back(catalogue.dest, choose.choice(history).id)

    def add():
        catalog.add(choose.choice(KEYS))

    def take_down_and_add():
        key = choose.choice(KEYS)
        catalog.take_down(key)
        try:
            for step in choose.sample([run, roll_back_some], choose.randrange(3)):
                step()
            catalog.add(key)
        finally:  # else the photo is missing on purpose
            if (tombstone := read_tombstone(catalogue.dest, key)[0]) and not tombstone.is_lifted:
                catalogue.source.delete([key])
            catalogue.run(allow_removals=True)

    def kill():
        changes = itertools.count(-choose.randrange(30))
        with dying(catalogue.dest, lambda what: next(changes) == 0):
            choose.choice([run, run, roll_back_some, add])()

    catalogue.add("always.jpg", *KEYS[:4])
    catalogue.run(renditions=SIZES)
    for checked in range(3):
        for _ in range(8):
            catalogue.source.write(choose.choice(KEYS), choose.choice(pictures))
            catalogue.source.delete(choose.sample(KEYS, choose.random() < 0.4))
            with suppress(Killed, WellframedError):  # a refusal must leave all in order too
                choose.choice([run, run, kill, kill, roll_back_some, add, take_down_and_add])()
            catalogue.assert_whole()
        catalogue.run(allow_removals=True, keep_days=0 if checked == 2 else 30)
        assert not verify(catalogue.dest, CropSettings()).counts
        assert_as_fresh(catalogue, Catalogue(catalogue.source.address, tmp_path / f"{checked}"))
    catalogue.run()
    assert set(catalogue.files()) == catalogue.named_files()


def assert_as_fresh(catalogue, fresh):
    """Kept on purpose are a failed photo's last good crops, and maps after they were turned off."""
    if catalogue.dest.stat("overrides.parquet"):
        fresh.dest.write("overrides.parquet", catalogue.dest.read("overrides.parquet"))
    fresh.run(**catalogue.remembered())
    rows, served, expected = catalogue.rows(), catalogue.served(), fresh.rows()
    assert rows.keys() == expected.keys()
    for pair, row in rows.items():
        if expected[pair]["error"] and row["status"] == "ok":
            # Its crops are of earlier bytes, or from before the limit was lowered.
            assert "stale" in row["flags"] or "max_pixels" in expected[pair]["error"]
            continue
        maps = dict.fromkeys(["saliency_map", "heatmap"])
        assert row | maps == expected[pair] | maps
        assert row["saliency_map"] or not expected[pair]["saliency_map"]
        if row["thumbnail"]:
            assert served[row["thumbnail"]] == fresh.dest.read(row["thumbnail"])
    stems = {path.rpartition("/")[2].partition("-")[0] + ".jpg" for path in served}
    assert stems <= catalogue.photos()
