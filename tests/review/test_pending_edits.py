"""In the browser: no edit is lost, and none replaces another editor's work unseen."""

import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from support.browser import click_to_download
from support.catalogue import SIZES, Catalogue, jpeg
from support.editor import Editor
from support.review_page import CENTRE, WHOLE, box_of, card, download, framed, nudge
from wellframed.manifest.snapshot import read_current

LEFT, RIGHT, CORNER = [288, 0, 888, 600], [312, 0, 912, 600], [0, 0, 600, 600]
BY_B = "a.jpg,a,box,0,0,600,600"


def three_photos(catalogue, review, tmp_path, capsys):
    for key in ("a.jpg", "b.jpg", "c.jpg"):
        catalogue.source.write(key, jpeg(1200, 600))
    catalogue.run(renditions={"a": SIZES["a"]})
    review(catalogue)
    return Editor(catalogue, tmp_path, capsys)


@pytest.fixture
def editor(catalogue, review, tmp_path, capsys):
    return three_photos(catalogue, review, tmp_path, capsys)


@pytest.fixture
def next_report(review):
    def run_and_open(page, editor, *options):
        editor.catalogue.run()
        review(editor.catalogue, *options)
        page.reload()

    return run_and_open


def hand_in(page, editor):
    """Download and import. Returns what the command printed."""
    download(page, "overrides.csv")
    return editor.command("--import", "overrides.csv")


def stored(editor):
    return {row["key"]: row["x1"] is not None and box_of(row) for row in editor.stored()}


def listed(page):
    page.click("#edit-count")
    texts = page.locator("#edit-items li div").all_inner_texts()
    page.click("#close")
    return texts


def test_a_later_correction_stays(
    quick, dest_address, review, visit, next_report, tmp_path, capsys
):
    editor = three_photos(Catalogue(tmp_path / "photos", dest_address), review, tmp_path, capsys)
    page = visit()
    nudge(page, "a.jpg")
    hand_in(page, editor)
    editor.imports(BY_B)
    next_report(page, editor)
    expect(page.locator("#edit-count")).to_have_text("0 edits")
    assert framed(card(page, "a.jpg")) == CORNER
    nudge(page, "b.jpg")
    hand_in(page, editor)
    assert stored(editor) == {"a.jpg": CORNER, "b.jpg": LEFT}


@pytest.mark.parametrize("options", [[], ["--key", "b.jpg"]])
def test_a_removed_override_does_not_return(editor, visit, next_report, options):
    page = visit()
    nudge(page, "a.jpg")
    hand_in(page, editor)
    editor.command("--remove", "a.jpg")
    nudge(page, "b.jpg")  # this page is too old to know, so the import must notice
    assert "Skipped line 2: the override of 'a.jpg'" in hand_in(page, editor)
    assert stored(editor) == {"b.jpg": LEFT}
    next_report(page, editor, *options)
    expect(page.locator("#edit-count")).to_have_text("0 edits")


@pytest.mark.parametrize("by_b", [BY_B, "a.jpg,,box,0,0,600,600"])
def test_an_edit_that_conflicts_is_held_until_it_is_confirmed(editor, visit, next_report, by_b):
    page = visit()
    nudge(page, "a.jpg")
    nudge(page, "b.jpg")
    editor.imports(by_b)
    next_report(page, editor)
    expect(page.locator("#edit-count")).to_have_text("2 edits, 1 on hold")
    expect(card(page, "a.jpg")).to_contain_text("Someone has changed this crop")
    assert framed(card(page, "a.jpg")) == CORNER
    assert [row["key"] for row in download(page, "overrides.csv")] == ["b.jpg"]
    card(page, "a.jpg").locator("[name=confirm]").click()
    assert "Skipped" not in hand_in(page, editor)
    editor.catalogue.run()
    assert box_of(editor.catalogue.rows()["a.jpg", "a"]) == LEFT


def test_an_editors_own_imports_are_no_conflict(editor, visit, next_report):
    page = visit()
    for arrow, box in [("ArrowLeft", LEFT), ("ArrowRight", CENTRE), ("ArrowLeft", LEFT)]:
        nudge(page, "a.jpg", arrow)
        assert "Skipped" not in hand_in(page, editor) and stored(editor) == {"a.jpg": box}
    nudge(page, "a.jpg", "ArrowRight")
    next_report(page, editor)
    expect(page.locator("#edit-count")).to_have_text("1 edit")
    hand_in(page, editor)
    assert stored(editor) == {"a.jpg": CENTRE}


def test_a_takedown_costs_only_its_own_edit(editor, visit, next_report):
    page = visit()
    for key in ("a.jpg", "b.jpg", "c.jpg"):
        nudge(page, key)
    editor.catalogue.source.delete(["b.jpg"])
    next_report(page, editor)
    assert "no photo with the key 'b.jpg'" in hand_in(page, editor)
    assert stored(editor) == {"a.jpg": LEFT, "c.jpg": LEFT}
    page.click("#edit-count")
    page.locator("#edit-items li", has_text="not on this page").locator("[name=discard]").click()
    expect(page.locator("#edit-items b")).to_have_text(["a.jpg", "c.jpg"])


def test_a_dropped_size_costs_only_its_own_edit(editor, review, visit, next_report):
    editor.catalogue.run(renditions=SIZES)
    review(editor.catalogue)
    page = visit()
    for key, size in [("a.jpg", "a"), ("b.jpg", "b")]:
        card(page, key).locator(f"[name=size-{size}]").click()
        nudge(page, key, "-")
    editor.catalogue.run(drop_sizes=("b",))
    next_report(page, editor)
    assert "no longer has this size" in listed(page)[1]
    assert "for 'b.jpg', there is no size 'b'" in hand_in(page, editor)
    assert list(stored(editor)) == ["a.jpg"]


def test_edits_outlast_a_page_without_their_photo_and_a_replacement(editor, visit, next_report):
    page = visit()
    nudge(page, "a.jpg")
    nudge(page, "b.jpg", "ArrowRight")
    download(page, "never-imported.csv")
    editor.catalogue.source.write("b.jpg", jpeg(1200, 600))
    next_report(page, editor, "--key", "c.jpg")
    assert ["not on this page" in text for text in listed(page)] == [True, True]
    next_report(page, editor)
    assert "has been replaced" in listed(page)[0]
    assert [framed(card(page, key)) for key in ("a.jpg", "b.jpg")] == [LEFT, CENTRE]
    card(page, "b.jpg").locator("[name=confirm]").click()
    hand_in(page, editor)
    assert "2 active" in editor.command() and stored(editor) == {"a.jpg": LEFT, "b.jpg": RIGHT}


def test_a_download_that_is_older_than_the_history_is_held(editor, visit, next_report):
    page = visit()
    nudge(page, "a.jpg")
    hand_in(page, editor)
    editor.command("--remove", "a.jpg")
    editor.catalogue.run(keep_days=0)
    next_report(page, editor)
    expect(page.locator("#edit-count")).to_have_text("1 edit, 1 on hold")


@pytest.mark.parametrize("button", [".card [name=reset]:enabled", "#undo"])
def test_going_back_after_an_import_takes_the_import_back(editor, visit, button):
    page = visit()
    nudge(page, "a.jpg")
    hand_in(page, editor)
    page.click(button)
    page.reload()
    assert framed(card(page, "a.jpg")) == CENTRE
    assert "takes back your earlier download" in listed(page)[0]
    assert "1 removed" in hand_in(page, editor) and stored(editor) == {}


def test_a_page_shows_the_overrides_that_wait_for_a_run(editor, review, visit):
    editor.imports("b.jpg,,whole", "c.jpg,a,whole")
    editor.catalogue.run()
    editor.imports(BY_B, "c.jpg,a,remove")
    review(editor.catalogue)
    page = visit()
    captions = [
        "Editor\u2019s, in the next run",
        "Editor\u2019s",
        "Back to the model, in the next run",
    ]
    for key, caption in zip(("a.jpg", "b.jpg", "c.jpg"), captions, strict=True):
        expect(card(page, key).locator(".live .caption")).to_have_text(caption)
    assert [framed(card(page, key)) for key in ("a.jpg", "b.jpg")] == [CORNER, WHOLE]
    page.select_option("#reason", "waiting")
    assert sorted(page.locator(".card h2").all_text_contents()) == ["a.jpg", "c.jpg"]


def test_discard_all_asks_and_undo_shows_what_it_changed(editor, visit):
    page = visit(viewport={"width": 1200, "height": 600})
    nudge(page, "a.jpg")
    nudge(page, "c.jpg")
    page.evaluate("scrollTo(0, 0)")
    expect(card(page, "c.jpg").locator(".frame")).not_to_be_in_viewport()
    page.click("#undo")
    expect(page.locator("#hint")).to_have_text("Undone: the edit of c.jpg, a.")
    expect(card(page, "c.jpg").locator(".frame")).to_be_in_viewport(ratio=0.99)

    page.click("#edit-count")
    for answer, count in [("dismiss", "1 edit"), ("accept", "0 edits")]:
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        page.click("#discard-all")
        expect(page.locator("#edit-count")).to_have_text(count)


def test_edits_that_version_01_left_in_the_browser(editor, visit, next_report):
    rows, manifest = editor.catalogue.rows(), read_current(editor.catalogue.dest)[0].id
    old = [
        {"key": key, "rendition": "a", "checksum": rows[key, "a"]["checksum"], "manifest": manifest}
        | {"action": "box", "box": LEFT}
        for key in ("a.jpg", "b.jpg", "c.jpg")
    ]
    old[2]["file"] = "overrides-20270101T000000000Z.csv"
    page = visit()
    name = f"wellframed-review {editor.catalogue.dest.address}"
    page.evaluate("([name, text]) => localStorage.setItem(name, text)", [name, json.dumps(old)])
    editor.imports(BY_B, "c.jpg,a,box,288,0,888,600")
    next_report(page, editor)
    expect(page.locator("#edit-count")).to_have_text("2 edits, 1 on hold")
    hand_in(page, editor)
    assert stored(editor) == {"a.jpg": CORNER, "b.jpg": LEFT, "c.jpg": LEFT}


def test_two_tabs_share_their_edits(editor, visit):
    first = visit()
    second = visit(first.context)
    nudge(first, "a.jpg")
    expect(second.locator("#edit-count")).to_have_text("1 edit")
    nudge(second, "b.jpg")
    expect(first.locator("#edit-count")).to_have_text("2 edits")


def test_the_command_works_from_any_folder(editor, review, visit, tmp_path):
    (tmp_path / "run.toml").write_text("[dest]\ntimeout_seconds = 5\n")
    review(editor.catalogue, "--config", "run.toml")
    page = visit()
    nudge(page, "a.jpg")
    name, data = click_to_download(page, "#download")
    expect(page.locator("#command")).to_contain_text("--import ~/Downloads/overrides-")
    (folder := tmp_path / "home" / "Ann's files").mkdir(parents=True)
    (folder / name).write_bytes(data)
    page.fill("#folder", "~/Ann's files")
    command = page.inner_text("#command")
    assert f"--config {tmp_path / 'run.toml'}" in command
    subprocess.run(
        f"{sys.executable} -m {command}",
        shell=True,
        cwd=tmp_path / "photos",
        env=os.environ | {"HOME": str(tmp_path / "home")},
        check=True,
    )
    assert stored(editor) == {"a.jpg": LEFT}
