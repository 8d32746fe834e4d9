"""`wellframed manifests`: list a catalogue's manifests, or roll back to one."""

import argparse

from wellframed.catalog.rollback import roll_back
from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.manifest.snapshot import Snapshot, read_current, read_history
from wellframed.settings import CropSettings
from wellframed.storage import open_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    parser.add_argument("--roll-back", metavar="ID", help="make this manifest's crops current")
    parser.add_argument("--config", metavar="FILE", help="the run's settings, for its [dest] table")


def run(arguments: argparse.Namespace) -> int:
    dest = open_store(arguments.dest, load_settings(CropSettings, arguments.config).dest)
    dest.check_reachable()
    if arguments.roll_back is not None:
        roll_back(dest, arguments.roll_back)
    history = read_history(dest, read_current(dest)[0])
    if not history:
        raise WellframedError(f"{dest.address} holds no manifest")
    for record in history:
        print("*" if record is history[0] else " ", _describe(record))
    return 0


def _describe(record: Snapshot) -> str:
    sizes = ",".join(record.recipe.settings["renditions"])
    line = f"{record.id}  {record.photos:,} photos  {record.errors:,} errors  {record.recipe.model}"
    return f"{line}  {sizes}" + (f"  (restores {record.restores})" if record.restores else "")
