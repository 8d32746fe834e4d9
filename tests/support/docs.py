"""The manual's examples, for tests that run them as they are written."""

import re

from support import REPOSITORY


def code_blocks(page, language):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_python(*blocks):
    """Returns the names that the blocks define."""
    names = {}
    exec("\n".join(blocks), names)
    return names
