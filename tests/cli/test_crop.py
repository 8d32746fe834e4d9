"""The command as users run it, with a Ray of its own or with none."""

import json
import re
import signal
import subprocess
import sys

import pytest

from support.catalogue import Catalogue
from support.processes import PATIENCE_SECONDS, kill_tree, wait_until
from wellframed.cli import main
from wellframed.settings import SIZE_WORDS


@pytest.fixture(params=["without Ray", "on Ray"])
def either_way(request, monkeypatch):
    if request.param == "on Ray":
        monkeypatch.setenv("RAY_ADDRESS", "local")


def crop(catalogue, *options):
    command = [sys.executable, "-m", "wellframed", "crop"]
    command += [catalogue.source.address, catalogue.dest.address, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_prints_a_short_summary_and_nothing_of_rays(tmp_path, either_way):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.add("one.jpg", "two.jpg", "one.xmp")
    catalogue.source.write("page.jpg", b"<html></html>")
    run = crop(catalogue, "--max-error-share", "0.5")
    out, errors = run.communicate(timeout=PATIENCE_SECONDS)
    assert run.returncode == 0, errors
    assert all(re.match(r"\S+ INFO .*[Pp]hotos", line) for line in errors.splitlines()), errors
    lines = out.splitlines()
    assert lines[:2] == ["3 photos: 2 cropped, 1 failed.", "Other files: 1 skipped."]
    assert lines[2].startswith("  page.jpg: ") and len(lines) == 6
    assert re.match(r"[\d.]+ photos a second on cpu .* of start-up", lines[3])
    assert len(catalogue.files()) == 6

    run = crop(catalogue, "--json", "--max-error-share", "0.1")
    summary = json.loads(run.communicate(timeout=PATIENCE_SECONDS)[0])
    assert (run.returncode, summary["unchanged"], summary["device"]) == (1, 3, None)


def test_driver_killed_in_mid_run(tmp_path, dest_address, monkeypatch):
    if dest_address.startswith("s3://"):  # and with a folder, the small run that needs no Ray
        monkeypatch.setenv("RAY_ADDRESS", "local")
    catalogue = Catalogue(tmp_path / "photos", dest_address)
    catalogue.fill(150)
    options = "--size", "a=40x30", "--json"
    run = crop(catalogue, *options)
    try:
        wait_until(lambda: catalogue.files() or run.poll() is not None, "a thumbnail")
    finally:
        if run.poll() is None:
            kill_tree(run.pid)
    assert run.wait() == -signal.SIGKILL and catalogue.dest.stat("current.json") is None

    run = crop(catalogue, *options)
    out, errors = run.communicate(timeout=PATIENCE_SECONDS)
    assert run.returncode == 0, errors
    assert json.loads(out)["catalogue_photos"] == len(catalogue.rows()) == 150
    assert set(catalogue.files()) == catalogue.named_files()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("photos out --size big", "NAME=WxH"),
        ("photos out --size a=0x5", "width"),
        ("photos out --limit 0", "limit"),
        ("photos out --model nowhere", "nowhere"),
        ("photos out --config nowhere.toml", "nowhere.toml"),
        ("photos out --drop-size huge", "no size 'huge'"),
        ("nowhere out", "nowhere"),
        ("notes out", "no photos"),
        ("photos photos/one.jpg/out", "cannot write"),
        ("photos https://example.invalid/out", "s3://"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wellframed.catalog.run.execute", None)
    Catalogue("photos", "out").add("one.jpg")
    Catalogue("notes", "out").add("one.xmp")
    assert main(["crop", *words.split(), "--log-level", "warning"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_quiet_night_and_readers_import_neither_ray_nor_torch():
    code = (
        "import sys, wellframed.catalog.api, wellframed.cli.crop, wellframed.manifest;"
        "assert not {'ray', 'torch', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_sigterm_is_reported_and_finished_work_is_kept(tmp_path, either_way):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(200)
    run = crop(catalogue, "--size", "a=40x30", "--workers", "1")
    try:
        wait_until(lambda: len(catalogue.files()) > 100 or run.poll() is not None, "thumbnails")
        run.terminate()
        errors = run.communicate(timeout=PATIENCE_SECONDS)[1]
    finally:
        if run.poll() is None:
            kill_tree(run.pid)
    assert run.returncode == 143 and "stopped by SIGTERM" in errors and "Traceback" not in errors
    assert catalogue.files("state/journal")


def test_a_reader_that_leaves_early_causes_no_traceback(tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(1)
    run = crop(catalogue, "--dry-run", "--log-level", "warning")
    run.stdout.close()
    assert run.stderr.read() == "" and run.wait() in (0, 141)


def test_a_bug_has_its_own_exit_status_and_a_traceback(monkeypatch, capsys):
    monkeypatch.setattr("wellframed.catalog.monitoring.crop_catalog", lambda *_, summary: 1 / 0)
    assert main(["crop", "photos", "out"]) == 3
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_help_explains_every_size_word(capsys):
    with pytest.raises(SystemExit):
        main(["crop", "--help"])
    explained = re.findall(r"^  ([\w=]+)  +\w", capsys.readouterr().out, re.MULTILINE)
    assert set(SIZE_WORDS) <= set(explained)


def test_sigterm_between_two_blocks_on_ray_ends_in_order(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    Catalogue(tmp_path / "photos", tmp_path / "dest").fill(200)
    code = (
        "import signal, sys; from wellframed.catalog.progress import Progress;"
        "Progress.update = lambda *_: signal.raise_signal(signal.SIGTERM);"
        "from wellframed.cli import run_and_exit; run_and_exit()"
    )
    words = "crop", tmp_path / "photos", tmp_path / "dest", "--size", "a=40x30", "--workers", "1"
    assert (
        subprocess.run([sys.executable, "-c", code, *words], capture_output=True).returncode == 143
    )
