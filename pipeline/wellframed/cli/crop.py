"""`wellframed crop`: crop a folder, bucket or list of photos."""

import argparse

from wellframed.planning.options import RunOptions

_SETTINGS = (
    *("render", "limit", "model", "people", "device", "workers", "maps", "stable_names"),
    *("max_error_share", "include", "exclude", "placeholder"),
)
_OPTIONS = {
    "dry_run": "print the plan, and write nothing",
    "decide_again": "choose again the crops that an earlier model or earlier rules chose",
    "render_again": "render every thumbnail and map again, and move no crop",
    "retry_errors": "try again the photos that are remembered as bad",
    "backfill": "fill in the columns that older rows lack, and move no crop",
    "allow_removals": "take down missing photos however many there are",
    "new_source": "accept that the catalogue has moved to this SOURCE",
    "reapply": "use sizes or a model that a rollback rejected",
}
_EPILOG = """\
sizes:
  card=600x400      exactly this size
  card@2x=1200x800  the crop of card, with more pixels
  page=1200w        this width, uncropped and never enlarged

words after a size, as in --size hero=1200x400:widest:blur:
  auto        the model chooses how close to go (the default)
  widest      the largest window of this shape; the model only places it
  tight       close on the main person, group or subject
  avatar      the main head and its shoulders
  whole       the entire subject, centred, with an even margin
  margin=10%  that margin (the default is 5%)
  autopad     widen a plain backdrop rather than cut what is on it (the default)
  pad         also add plain bars where a photograph would lose what matters
  blur        the same, with bars that are a blur of the photo
  nopad       never add bars
  free        the model picks the ratio, and the crop fits within WxH
  fixed       exactly WxH (the default)
  enlarge=2   enlarge up to 2 times; a smaller photo gets a smaller thumbnail
  enlarge=never  never enlarge
  enlarge=auto   enlarge only a photo that is too small (the default)

examples:
  wellframed crop photos/ out/
  wellframed crop photos/ out/ --size card=600x400 --size face=128x128:avatar
  wellframed crop shop/ out/ --size item=800x800:whole:margin=8% --size page=1200w
  wellframed crop photos/ trial/ --limit 50 --size hero=1200x400:pad
  wellframed crop s3://my-photos s3://my-crops --config crop.toml --dry-run
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a folder, a bucket's URL, one photo or a list")
    add("dest", metavar="DEST", help="a folder or a bucket's URL, for thumbnails and manifest")
    add(
        "--size",
        action="append",
        default=[],
        metavar="NAME=WxH",
        help="an output size, with any of the words below; repeat it for more (default: those "
        "that DEST has, or else square=320x320, wide=640x360 and tall=480x600)",
    )
    add("--no-render", action="store_false", dest="render", default=None, help="manifest only")
    add("--limit", type=int, metavar="N", help="try only N photos")
    add("--include", action="append", metavar="GLOB", help="crop only the keys that match")
    add("--exclude", action="append", metavar="GLOB", help="skip the keys that match")
    add("--model", metavar="M", help="default, gbvs or a trained model's folder")
    add("--people", help="model (the default), a Hugging Face detector, or a table of boxes")
    add("--overrides", metavar="FILE", help="import this table of editors' overrides with the run")
    add("--config", metavar="FILE", help="a TOML file of settings; options win over it")
    add("--device", choices=["auto", "cpu", "gpu"], help="where the model runs (default: auto)")
    add("--workers", type=int, metavar="N", help="CPU workers (default: one for each CPU)")
    switch = argparse.BooleanOptionalAction
    add("--maps", action=switch, help="write saliency maps and heatmaps to DEST/maps")
    add("--placeholder", action=switch, help="give each row a BlurHash")
    add("--stable-names", action=switch, help="leave the digest out of thumbnails' names")
    add("--max-error-share", type=float, metavar="S", help="exit with 1 above this fraction")
    add("--metrics-file", metavar="FILE", help="write the counts there for Prometheus")
    add("--json", action="store_true", help="print the summary as JSON")

    add = parser.add_argument_group("for a DEST that has a manifest").add_argument
    add("--drop-size", action="append", default=[], metavar="NAME", help="stop making this size")
    for name, explanation in _OPTIONS.items():
        add(f"--{name.replace('_', '-')}", action="store_true", help=explanation)


def run(arguments: argparse.Namespace) -> int:
    options = vars(arguments)
    given = {name: options[name] for name in _SETTINGS} | {"sizes": arguments.size}

    from wellframed.catalog.monitoring import run_monitored  # `--help` need not wait for these
    from wellframed.catalog.summary import Summary

    run_options = RunOptions(
        drop_sizes=tuple(arguments.drop_size),
        **{name: options[name] for name in (*_OPTIONS, "overrides", "metrics_file")},
    )
    summary = Summary()
    try:
        run_monitored(
            summary, arguments.source, arguments.dest, arguments.config, given, run_options
        )
    finally:
        if arguments.json:
            print(summary.to_json())
    if not arguments.json:
        print(summary.text())
    return 1 if summary.too_many_errors else 0
