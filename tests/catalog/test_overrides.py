"""What runs make of overrides."""

import itertools
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from support.catalogue import SIZES, Catalogue, in_this_process, jpeg, never, pausing
from support.centre_model import CentreSpec
from support.editor import Editor
from support.faults import Killed, dying
from wellframed import WellframedError
from wellframed.boxes import Box
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.schema import box_of
from wellframed.models.lookup import find_model
from wellframed.stages.workers import GpuFeeder

EDIT, BOX, CENTRE = "0001.jpg,a,box,70,40,110,80", (70, 40, 110, 80), (15, 0, 105, 90)
EDITED = ("0001.jpg", "a")


def is_quiet(catalogue):
    return not catalogue.run(never).published


def test_a_box_redoes_one_rendition_and_so_does_its_removal(anywhere, tmp_path, capsys):
    anywhere.fill(6)
    anywhere.run(renditions=SIZES)
    editor, before = Editor(anywhere, tmp_path, capsys), anywhere.rows()
    assert "1 added" in editor.imports(EDIT)
    summary = anywhere.run()
    assert (summary.cropped, summary.unchanged, summary.thumbnails_written) == (1, 5, 1)
    rows = anywhere.rows()
    assert [pair for pair in rows if rows[pair] != before[pair]] == [EDITED]
    row = rows[EDITED]
    assert (box_of(row), row["flags"], row["score"]) == (BOX, ["overridden"], None)
    assert row["override"] == "box 70,40,110,80"
    assert is_quiet(anywhere)

    assert "1 removed" in editor.command("--remove", "0001.jpg")
    assert anywhere.run(keep_days=0).thumbnails_written == 1
    assert anywhere.rows() == before
    assert anywhere.named_files() == set(anywhere.files())


def test_it_outlives_models_later_imports_and_clean_up(editor, catalogue, models):
    editor.imports(EDIT)
    editor.imports("0002.jpg,,whole")
    models["default"] = CentreSpec("centre-2")
    for options in ({"decide_again": True}, {"model": "gbvs"}, {"render_again": True}):
        assert catalogue.run(keep_days=0, **options).cropped == 6
        assert box_of(catalogue.rows()[EDITED]) == BOX
        catalogue.assert_whole()


@pytest.mark.parametrize("slip", [{}, {"renditions": {"a": SIZES["a"] | {"quality": 5}}}])
def test_a_rollback_neither_undoes_an_override_nor_brings_one_back(editor, catalogue, slip):
    editor.imports("0002.jpg,,whole")
    first = catalogue.run().manifest
    editor.imports(EDIT, "0002.jpg,,remove")
    catalogue.run(model="gbvs", **slip)
    roll_back(catalogue.dest, first)
    for _ in range(2):
        rows = catalogue.rows()
        assert (box_of(rows[EDITED]), rows["0002.jpg", "a"]["override"]) == (BOX, None)
        assert box_of(rows["0003.jpg", "a"]) == CENTRE
        catalogue.run()
    assert box_of(catalogue.rows()["0002.jpg", "a"]) == CENTRE


def test_other_bytes_suspend_it_until_the_first_come_back(editor, catalogue):
    nightly, original = editor.table(EDIT), catalogue.source.read("0001.jpg")
    catalogue.run(overrides=nightly)
    catalogue.add("0001.jpg")
    assert catalogue.run(overrides=nightly).suspended == 1
    summary = catalogue.run(overrides=nightly)
    assert not summary.published and "has changed since: 1" in summary.text()
    row = catalogue.rows()[EDITED]
    assert (box_of(row), row["flags"]) == (CENTRE, ["override_suspended"])
    assert catalogue.rows()["0001.jpg", "b"]["flags"] == []
    assert "0 active, 1 suspended" in editor.command()

    catalogue.source.write("0001.jpg", original)
    catalogue.run()
    assert box_of(catalogue.rows()[EDITED]) == BOX


def test_a_suspended_one_can_be_reconfirmed_or_removed(editor, catalogue):
    editor.imports(EDIT, "0002.jpg,,whole")
    catalogue.add("0001.jpg", "0002.jpg")
    catalogue.run()
    editor.command("--import", editor.table(EDIT), "--reconfirm")
    editor.command("--remove", "0002.jpg")
    assert catalogue.run().thumbnails_written == 1
    rows = catalogue.rows()
    assert (box_of(rows[EDITED]), rows["0002.jpg", "a"]["flags"]) == (BOX, [])


def test_an_edit_of_older_bytes_is_not_applied_and_undoes_no_later_one(editor, catalogue):
    old = f"0001.jpg,a,box,0,0,50,50,{catalogue.rows()[EDITED]['checksum']}"
    catalogue.add("0001.jpg")
    catalogue.run()
    editor.imports(old)
    assert catalogue.run().thumbnails_written == 0
    assert catalogue.rows()[EDITED]["override"] == "suspended"
    editor.imports(EDIT)
    assert "1 passed over" in editor.imports(old)
    catalogue.run()
    assert box_of(catalogue.rows()[EDITED]) == BOX


def test_a_renditions_own_goes_before_the_photos_unless_suspended(editor, catalogue):
    editor.imports(EDIT, "0001.jpg,,don't crop")
    catalogue.run()
    rows = catalogue.rows()
    assert (box_of(rows[EDITED]), box_of(rows["0001.jpg", "b"])) == (BOX, (0, 0, 120, 90))
    assert rows["0001.jpg", "b"]["flags"] == ["padded", "overridden"]
    catalogue.add("0001.jpg")
    catalogue.run()
    editor.command("--import", editor.table("0001.jpg,,whole"), "--reconfirm")
    catalogue.run()
    assert catalogue.rows()[EDITED]["override"] == "whole"
    assert is_quiet(catalogue)


def test_it_waits_for_a_photo_that_was_taken_down_or_a_dropped_size(editor, catalogue):
    nightly, original = editor.table(EDIT, "0002.jpg,b,whole"), catalogue.source.read("0001.jpg")
    catalogue.run(overrides=nightly)
    catalogue.source.delete(["0001.jpg"])
    catalogue.run(overrides=nightly, drop_sizes=("b",))
    assert not [path for path in catalogue.files() if "0001" in path.split("-")[0]]
    assert not catalogue.run(overrides=nightly).published
    assert "2 dormant" in editor.command()
    catalogue.source.write("0001.jpg", original)
    catalogue.run()
    assert box_of(catalogue.rows()[EDITED]) == BOX


def test_a_run_takes_overrides_for_photos_that_it_has_never_seen(catalogue, tmp_path, capsys):
    editor = Editor(catalogue, tmp_path, capsys)
    catalogue.fill(3)
    catalogue.source.write("bad.jpg", b"no photo")
    for line, message in [
        ("0001.jpg,a,box,0,0,100,100", "line 2: the box .* not inside the 120x90"),
        ("9.jpg,,whole", "line 2: the catalogue has no photo"),
        ("bad.jpg,,whole", "line 2: 'bad.jpg' cannot be cropped"),
    ]:
        with pytest.raises(WellframedError, match=message):
            catalogue.run(renditions=SIZES, overrides=editor.table(line))
    assert "crop --overrides" in editor.imports(EDIT, status=2)
    catalogue.run(renditions=SIZES, overrides=editor.table(EDIT))
    assert box_of(catalogue.rows()[EDITED]) == BOX
    catalogue.add("0001.jpg")
    assert catalogue.run().suspended == 1


def test_a_dry_or_refused_run_imports_nothing(editor, catalogue):
    summary = catalogue.run(overrides=editor.table(EDIT), dry_run=True)
    assert summary.plan.to_do == 1
    with pytest.raises(WellframedError, match="would be left with none"):
        catalogue.run(overrides=editor.table(EDIT), render=False)
    assert catalogue.dest.stat("overrides.parquet") is None


def test_an_import_during_a_run_is_for_the_next(editor, catalogue):
    catalogue.run(pausing(lambda: editor.imports(EDIT)), model="gbvs")
    assert catalogue.run().cropped == 1
    assert box_of(catalogue.rows()[EDITED]) == BOX


def test_a_lost_file_is_no_removal(editor, catalogue):
    catalogue.run(overrides=editor.table(EDIT))
    catalogue.dest.delete(["overrides.parquet"])
    with pytest.raises(WellframedError, match=r"overrides\.parquet is missing"):
        catalogue.run()
    catalogue.dest.write("overrides.parquet", b"PAR1")
    with pytest.raises(WellframedError, match="damaged"):
        catalogue.run()
    catalogue.dest.delete(["overrides.parquet"])
    editor.imports()
    assert catalogue.run().cropped == 1


@contextmanager
def as_on_gpus(job, plan):
    def results():
        with closing(GpuFeeder(job, None)) as worker:
            yield from map(worker.crop, plan.work())

    yield SimpleNamespace(device="gpu", workers=1, results=results)


@pytest.mark.parametrize("start", [in_this_process, as_on_gpus])
@pytest.mark.parametrize("model", ["default", "gbvs"])
def test_regions_stay_in_with_the_real_models(quick, models, tmp_path, capsys, model, start):
    models["default"] = find_model(model)
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", start)
    regions = {
        "left.jpg": ("keep", (0, 0, 20, 20)),
        "right.jpg": ("keep", (220, 100, 240, 120)),
        "other-ratio.jpg": ("box", (200, 0, 240, 100)),
        "too-wide.jpg": ("keep", (10, 50, 230, 60)),
        "rounded.jpg": ("box", (100, 20, 161, 80)),
    }
    same = jpeg(240, 120)
    for key in regions:
        catalogue.source.write(key, same)
    lines = [f"{key},,{action},{str(box)[1:-1]}" for key, (action, box) in regions.items()]
    table = Editor(catalogue, tmp_path, capsys).table(*lines)
    catalogue.run(renditions={"a": SIZES["a"]}, overrides=table)
    rows = {key: row for (key, _), row in catalogue.rows().items()}
    for key, (_, region) in regions.items():
        x1, y1, x2, y2 = box_of(rows[key])
        assert x1 <= region[0] and y1 <= region[1] and x2 >= region[2] and y2 >= region[3], key
        assert (
            ("padded" in rows[key]["flags"]) == (key == "too-wide.jpg") == (x2 - x1 > y2 - y1 + 1)
        )
    assert box_of(rows["rounded.jpg"]) == regions["rounded.jpg"][1]


def test_a_runs_import_takes_effect_with_its_manifest_or_not_at_all(
    quick, hurried, tmp_path, capsys
):
    for moment in itertools.count():
        catalogue = Catalogue(tmp_path / "photos", tmp_path / f"dest-{moment}")
        editor = Editor(catalogue, tmp_path, capsys)
        catalogue.fill(2)
        catalogue.run(renditions=SIZES, overrides=editor.table(EDIT))
        changes = itertools.count(-moment)
        try:
            with dying(catalogue.dest, lambda what, changes=changes: next(changes) == 0):
                catalogue.run(overrides=editor.table("0001.jpg,a,box,0,0,9,9"))
            break
        except Killed:
            published = catalogue.rows()
        assert catalogue.run().thumbnails_written == 0 and catalogue.rows() == published
        assert box_of(published[EDITED]) == tuple(editor.stored()[0][x] for x in Box._fields)
    assert moment > 10


def test_any_import_can_be_undone_for_keep_days(editor, catalogue, wait):
    editor.imports(EDIT, "0002.jpg,,whole")
    good = editor.stored()
    wrong = editor.table("0001.jpg,a,box,0,0,9,9", "0002.jpg,,remove", "0003.jpg,,whole")
    for import_it in (
        lambda: catalogue.run(overrides=wrong),
        lambda: editor.command("--import", wrong),
    ):
        import_it()
        wait(1)
        assert "2 restored, 1 removed" in editor.command("--undo")
        assert editor.stored() == good
        wait(1)
    catalogue.run()
    assert box_of(catalogue.rows()[EDITED]) == BOX

    *_, first = editor.command("--history").splitlines()
    editor.imports("0001.jpg,a,box,0,0,20,20")
    assert "1 left, as changed since" in editor.command("--undo", first.split()[0])
    assert [row["x2"] for row in editor.stored()] == [20]
    wait(31)
    catalogue.run()
    assert "keeps no import" in editor.command("--undo", status=2)
