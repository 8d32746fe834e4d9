"""`wellframed review`: write a page on which to judge, compare and adjust a catalogue's crops."""

import argparse

from wellframed.config import load_settings
from wellframed.settings import CropSettings, parse_sizes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add("--out", metavar="DIR", help="a local folder for the page (default: wellframed-review)")
    add("--photos", type=int, default=300, metavar="N", help="show up to N photos (default: 300)")
    add("--key", default="", metavar="TEXT", help="only the photos whose key contains this")
    add(
        "--compare",
        nargs="?",
        const="previous",
        metavar="RUN",
        help="show what moved: since the previous manifest, since the one with this id, "
        "or against another DEST",
    )
    add("--no-heatmaps", action="store_false", dest="heatmaps", help="do not run the model")
    add("--source", help="where the photos are, if not where the job found them")
    add("--config", metavar="FILE", help="the run's settings, for its [source] and [dest] tables")

    add = parser.add_argument_group("try on a sample, and publish nothing").add_argument
    add("--try-model", metavar="M", help="as `crop --model`")
    add("--try-people", metavar="P", help="as `crop --people`")
    add("--try-size", action="append", default=[], metavar="NAME=WxH", help="as `crop --size`")
    add("--try-config", metavar="FILE", help="settings to lay over those that DEST has")


def run(arguments: argparse.Namespace) -> int:
    tried = {
        "model": arguments.try_model,
        "people": arguments.try_people,
        "renditions": parse_sizes(arguments.try_size),
    }
    is_trial = any([arguments.try_config, *tried.values()])
    trial = load_settings(CropSettings, arguments.try_config, tried) if is_trial else None
    config = arguments.config or arguments.try_config
    access = load_settings(CropSettings, config)

    from wellframed.review.report import Request, write_report  # `--help` need not wait for it

    named = ["dest", "photos", "out", "source", "heatmaps", "compare"]
    options = {name: getattr(arguments, name) for name in named}
    request = Request(**options, key_part=arguments.key, trial=trial, access=access, config=config)
    report = write_report(request)
    print(*report.lines, *report.notes, f"Report: {report.page}", sep="\n")
    return 0
