"""The manual's links lead somewhere, and its examples for a live catalogue run."""

import re
import shlex
import shutil

import pytest

from support import REPOSITORY
from support.docs import code_blocks, run_python
from wellframed import read_manifest
from wellframed.cli import main

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = prose(REPOSITORY / "README.md")
    assert not [x.name for x in REPOSITORY.glob("docs/*.md") if f"(docs/{x.name})" not in readme]


@pytest.fixture
def cropped_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(REPOSITORY / "samples", "samples")
    return run_python(code_blocks("docs/pipelines.md", "python")[0])["summary"]


def test_the_examples_of_a_run_and_its_manifest(cropped_samples):
    assert cropped_samples.cropped == cropped_samples.photos > 0
    names = run_python(
        *code_blocks("docs/manifest.md", "python"), *code_blocks("README.md", "python")
    )
    assert (len(names["table"]), len(names["failed"])) == (cropped_samples.photos, 0)


def test_the_examples_of_a_live_site(cropped_samples, tmp_path):
    (tmp_path / "samples/uploads").mkdir()
    shutil.copy("samples/astronaut.jpg", "samples/uploads/new.jpg")
    for command in code_blocks("docs/live-site.md", "sh"):
        assert main(shlex.split(command)[1:]) == 0
    names = run_python(*code_blocks("docs/live-site.md", "python"))
    assert names["urls"] == [f"https://img.example.com/{path}" for path in names["deleted"]] != []
    assert len(names["changes"]) == len(read_manifest("out"))
    assert names["since"] == cropped_samples.manifest
