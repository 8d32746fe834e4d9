"""Put the page together from the files in `static/` and the report's content."""

import json
from importlib.resources import files
from string import Template
from typing import Any

from wellframed.review.folder import PAGE, ReportFolder

# Plain scripts that run in this order, since browsers refuse modules from file://.
_SCRIPTS = (
    *("dom", "geometry", "pending", "edits", "download", "viewer", "thumbnails"),
    *("photo-overrides", "card", "summary", "filters", "edit-list", "main"),
)


def write_page(folder: ReportFolder, content: dict[str, Any]) -> None:
    static = files(__package__) / "static"

    def copy(stem: str, suffix: str) -> str:
        return folder.add("assets", (static / f"{stem}{suffix}").read_bytes(), suffix, f"{stem}-")

    text = json.dumps(content, allow_nan=False, default=vars)
    page = Template((static / PAGE).read_text(encoding="utf-8")).substitute(
        style=copy("style", ".css"),
        scripts="\n".join(f'<script src="{copy(name, ".js")}"></script>' for name in _SCRIPTS),
        content=text.replace("<", r"\u003c"),  # no key ends the tag
    )
    folder.write(PAGE, page.encode())
