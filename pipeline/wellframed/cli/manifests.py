"""`wellframed manifests`: list a catalogue's manifests, or roll back to one."""

import argparse

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.manifest.rollback import roll_back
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
    for snapshot in history:
        print("*" if snapshot is history[0] else " ", _describe(snapshot))
    return 0


def _describe(snapshot: Snapshot) -> str:
    made_with = snapshot.run_settings
    counts = f"{snapshot.photos:,} photos  {snapshot.errors:,} errors"
    sizes = ",".join(made_with.settings["renditions"])
    line = f"{snapshot.id}  {counts}  {made_with.model}  {sizes}"
    return line + (f"  (restores {snapshot.restores})" if snapshot.restores else "")
