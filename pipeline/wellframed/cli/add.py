"""`wellframed add`: crop photos that were uploaded just now."""

import argparse
import logging

import pyarrow as pa

from wellframed.catalog.api import Catalog
from wellframed.cli.output import write_output
from wellframed.errors import WellframedError
from wellframed.settings import S3Access
from wellframed.storage import printable

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It prints the photos' manifest rows. The next run publishes them."
    add = parser.add_argument
    add("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add("keys", nargs="+", metavar="KEY", help="a photo's path below SOURCE, or as a list has it")
    add("--id", help="where SOURCE is a list: the photo's id in it")
    add("--version", help="likewise its version")
    add("--column", action="append", default=[], metavar="NAME=VALUE", help="likewise another cell")
    add("--format", choices=("jsonl", "csv"), default="jsonl", help="of the rows (default: jsonl)")
    add("--no-render", action="store_false", dest="render", default=None, help="rows only")
    add("--config", metavar="FILE", help="the run's settings, for [source] and [dest]")


def run(arguments: argparse.Namespace) -> int:
    """A key that is refused does not keep the others from being added."""
    if len(arguments.keys) > 1 and (arguments.id or arguments.version):
        raise WellframedError("--id and --version are for one KEY at a time")
    if not all("=" in cell for cell in arguments.column):
        raise WellframedError("--column takes NAME=VALUE")
    columns = dict(cell.split("=", 1) for cell in arguments.column)
    tables: list[pa.Table] = []
    refusals: list[WellframedError] = []
    with Catalog(arguments.dest, config=arguments.config, render=arguments.render) as catalog:
        for key in arguments.keys:
            try:
                rows = catalog.add(key, id=arguments.id, version=arguments.version, columns=columns)
            except WellframedError as error:
                refusals.append(error)
                continue
            tables.append(rows)
            for message in rows["error"].drop_null().unique().to_pylist():
                logger.error("%s: %s", printable(key), message)
    if tables:
        write_output(pa.concat_tables(tables), arguments.format, None, S3Access())
    if refusals:
        raise WellframedError("; ".join(dict.fromkeys(map(str, refusals))))
    return int(any(len(rows["error"].drop_null()) for rows in tables))
