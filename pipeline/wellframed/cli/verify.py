"""`wellframed verify`: check a catalogue's files against its manifest, and repair it."""

import argparse
import json

from wellframed.config import load_settings
from wellframed.settings import CropSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if anything was found and not repaired."
    add = parser.add_argument
    add("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add("--repair", action="store_true", help="mend it, or leave it for the next run to make again")
    add("--allow-removals", action="store_true", help="take down gone photos however many they are")
    add("--config", metavar="FILE", help="the run's settings, for [source] and [dest]")
    add("--json", action="store_true", help="print the findings as JSON")


def run(arguments: argparse.Namespace) -> int:
    from wellframed.catalog.verify import verify  # `--help` need not wait for these
    from wellframed.storage import open_store

    named = load_settings(CropSettings, arguments.config)
    dest = open_store(arguments.dest, named.dest)
    dest.check_reachable()
    report = verify(dest, named, repair=arguments.repair, allow_removals=arguments.allow_removals)
    print(json.dumps(vars(report), indent=2) if arguments.json else report.text())
    return 1 if report.counts and not report.repaired else 0
