"""The commands and calls around a run, on a made-up catalogue (needs GNU time).

    python benchmarks/commands.py PHOTO_12MP [--photos 10000 100000] [--most-files 1000000]

The catalogue is that of nightly.py, after a night on which 1% of its photos were replaced. `verify`
runs only where its thumbnails and photos, which are made as sparse files, are at most --most-files.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from nightly import isolate, make_up_catalogue, replace_one_in_a_hundred

from wellframed import Catalog, read_manifest
from wellframed.storage import open_store

UPLOADS = 20


def timed(*words: str) -> str:
    """By GNU time, as a child of this process would report this one's peak memory."""
    command = ["time", "--format", "%e %U %S %M", sys.executable, *words]
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise SystemExit(f"{shlex.join(words)} failed: {result.stderr}")
    seconds, user, system, kilobytes = map(float, result.stderr.split()[-4:])
    return f"{seconds:.2f} | {user + system:.2f} | {kilobytes / 1024:,.0f}"


def command(*words: object) -> str:
    return timed("-m", "wellframed", *map(str, words), "--log-level", "error")


def make_files(folder: Path, dest: Path) -> None:
    rows = read_manifest(dest, columns=["key", "thumbnail", "thumbnail_bytes"])
    for row in rows.to_pylist():
        for path, size in (
            (folder / row["key"], 0),
            (dest / row["thumbnail"], row["thumbnail_bytes"]),
        ):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    file.truncate(size)


def uploads(folder: Path, photo: bytes) -> list[str]:
    keys = [f"uploads/{number}.jpg" for number in range(UPLOADS)]
    for key in keys:
        open_store(folder).write(key, photo + key.encode())
    return keys


def warm_add_ms(dest: Path, keys: list[str]) -> float:
    seconds = []
    with Catalog(dest) as catalog:
        for key in keys:
            began = time.perf_counter()
            catalog.add(key)
            seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:]) * 1000


def measure(folder: Path, count: int, photo: bytes, most_files: int) -> dict[str, str]:
    listed, dest, edits = folder / "list.parquet", folder / "dest", folder / "edits.parquet"
    photos = make_up_catalogue(listed, open_store(dest), count)
    replace_one_in_a_hundred(listed, photos)
    figures = {"crop --dry-run": command("crop", listed, dest, "--dry-run")}
    figures["crop, a 1% night"] = command("crop", listed, dest)
    figures["changes"] = command("changes", dest)
    figures["changes, as Parquet"] = command("changes", dest, "--out", folder / "changes.parquet")
    figures["manifests"] = command("manifests", dest)
    if count * 4 <= most_files:
        make_files(folder, dest)
        figures["verify"] = command("verify", dest)
    figures["review"] = command("review", dest, "--out", folder / "review")
    keys = photos["path"][::100]
    pq.write_table(pa.table({"key": keys, "action": pa.repeat("whole", len(keys))}), edits)
    figures["overrides --import, of 1%"] = command("overrides", dest, "--import", edits)
    figures["overrides --export"] = command("overrides", dest, "--export", folder / "all.csv")
    first, *others = uploads(folder, photo)
    figures["add"] = command("add", dest, first)
    figures["Catalog.add, warm"] = f"{warm_add_ms(dest, others) / 1000:.3f} | |"
    figures["takedown"] = command("takedown", dest, keys[0].as_py())
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, metavar="PHOTO_12MP", help="a JPEG, for `add`")
    parser.add_argument("--photos", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--most-files", type=int, default=1_000_000)
    options = parser.parse_args()
    photo = options.photo.read_bytes()
    print("| Photos | Command | Seconds | CPU seconds | MB |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        isolate(root, {})
        first_call = f"from wellframed import Cropper; Cropper().crop({str(options.photo)!r}, 1)"
        print(f"| | --version | {timed('-m', 'wellframed', '--version')} |")
        print(f"| | import, and a first Cropper().crop | {timed('-c', first_call)} |")
        uploads(root / "job", photo)
        job = Catalog(root / "job-dest").run(root / "job", workers=1)
        print(f"| | the job, for each photo on one worker | {1 / job.photos_per_second:.3f} | | |")
        for count in options.photos:
            (folder := root / str(count)).mkdir()
            for name, figures in measure(folder, count, photo, options.most_files).items():
                print(f"| {count:,} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
