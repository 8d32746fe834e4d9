"""A quiet night and a night with 1% of the photos replaced, on a made-up catalogue (Linux).

    python benchmarks/nightly.py [--photos 100000 1000000] [--s3]

Each night is the real command. SOURCE is a Parquet list with versions, and the earlier manifest
is made up; only the replaced photos exist, as 640x480 JPEGs. With --s3, DEST is on MinIO behind
a proxy that counts requests, and both take their share of this machine's CPU.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import REPOSITORY
from support.catalogue import jpeg
from support.environment import isolate
from support.minio import Minio, find_or_install
from support.processes import descendants
from support.proxy import FaultyProxy
from wellframed.manifest import SCHEMA
from wellframed.manifest.commit import Draft
from wellframed.manifest.lease import Lease
from wellframed.manifest.rows import latest
from wellframed.manifest.snapshot import new_id
from wellframed.planning.fingerprints import fingerprint_of
from wellframed.planning.options import RunOptions
from wellframed.planning.run_settings import resolve
from wellframed.settings import CropSettings
from wellframed.sources import open_source
from wellframed.stages.job import Job
from wellframed.storage import Store, open_store

STEP = 25_000
random = np.random.default_rng(0)


def random_hex(count: int, digits: int) -> pa.Array:
    text = random.bytes(count * digits // 2).hex().encode()
    return pa.array(np.frombuffer(text, f"S{digits}")).cast(pa.string())


def made_up_rows(photos: pa.Table, job: Job) -> pa.Table:
    """As hard to compress as real rows: names, checksums, boxes and people all differ."""
    count = len(photos)

    def numbers(times: int = 1) -> pa.Array:
        return pa.array(random.integers(0, 4000, count * times, dtype=np.int32))

    def one_each(**fields: pa.Array) -> pa.Array:
        structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32), structs)

    def boxes() -> pa.Array:
        return pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * 4, numbers(4))

    fractions = pa.array(random.random(count, dtype=np.float32))
    shared = {
        "key": photos["path"],
        "version": photos["version"],
        "checksum": random_hex(count, 32),
        "people": one_each(box=boxes(), head=boxes(), confidence=fractions),
        "regions": one_each(
            kind=pa.repeat("head", count), box=boxes(), confidence=fractions, weight=fractions
        ),
        "thumbnail_bytes": pc.add(numbers(), 20_000),
        **{name: pa.array(random.random(count).round(3)) for name in ("focus_x", "focus_y")},
        "colour": random_hex(count, 6),
        "subjects": one_each(box=boxes(), share=fractions),
    }
    tables = []
    for name, rendition in job.settings.renditions.items():
        words = f"thumbnails/{name}/", photos["path"], "-", random_hex(count, 28), ".jpg"
        varying = {edge: numbers() for edge in ("width", "height", "x1", "y1", "x2", "y2")}
        varying |= shared | {
            "score": fractions,
            "thumbnail": pc.binary_join_element_wise(*words, ""),
        }
        fixed = {
            "rendition": name,
            "status": "ok",
            "flags": [],
            "thumbnail_width": rendition.width,
            "thumbnail_height": rendition.height,
            "target": rendition.target_name,
            "model": job.fingerprint.model,
            "rules": job.fingerprint.rules,
            "settings": job.fingerprint.encodings[name],
        }
        columns = [
            varying[field.name].cast(field.type)
            if field.name in varying
            else pa.repeat(pa.scalar(fixed.get(field.name), field.type), count)
            for field in SCHEMA
        ]
        tables.append(pa.table(columns, schema=SCHEMA))
    return latest(pa.concat_tables(tables))


def make_up_catalogue(listed: Path, dest: Store, count: int) -> pa.Table:
    paths = [f"catalogue/{number // 1000:05d}/IMG_{number:08d}.jpg" for number in range(count)]
    photos = pa.table({"path": paths, "version": random_hex(count, 40)})
    pq.write_table(photos, listed)
    source = open_source(listed, CropSettings())
    settings, spec, run_settings, _ = resolve(CropSettings(), RunOptions(), source.address, None)
    job = Job(new_id(), source, dest, spec, settings, fingerprint_of(settings, run_settings))
    dest.check_writable()
    with Lease(dest, job.run) as lease:
        draft = Draft(dest, logs_changes=False)
        for start in range(0, count, STEP):
            draft.add(made_up_rows(photos.slice(start, STEP), job), SCHEMA.empty_table())
        draft.publish(run_settings, None, None, lease)
    return photos


def replace_one_in_a_hundred(listed: Path, photos: pa.Table) -> None:
    replaced = np.arange(len(photos)) % 100 == 0
    folder, picture = open_store(listed.parent), jpeg(640, 480)
    for path in photos["path"].filter(replaced).to_pylist():
        folder.write(path, picture)
    versions = pc.if_else(replaced, "new", photos["version"])
    pq.write_table(photos.set_column(1, "version", versions), listed)


def megabytes(pid: int, file: str, field: str) -> float:
    with suppress(OSError):
        if found := re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M):
            return int(found[1]) / 1024
    return 0.0


def night(listed: Path, dest: Store, environment: dict[str, str]) -> str:
    command = [sys.executable, "-m", "wellframed", "crop", str(listed), dest.address, "--json"]
    run = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
    driver = everything = 0.0
    while run.poll() is None:
        driver = max(driver, megabytes(run.pid, "status", "VmHWM"))
        family = [run.pid, *descendants(run.pid)]
        everything = max(everything, sum(megabytes(pid, "smaps_rollup", "Pss") for pid in family))
        time.sleep(0.5)
    if run.returncode:
        raise SystemExit(f"the run ended with status {run.returncode}")
    summary = json.loads(run.communicate()[0])
    cropping = summary["startup_seconds"] + summary["work_seconds"]
    return (
        f"{summary['cropped']:,} | {summary['seconds']:.1f} | {summary['listing_seconds']:.1f} | "
        f"{cropping:.1f} | {driver:,.0f} | {max(everything, driver):,.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, nargs="+", default=[100_000])
    parser.add_argument("--s3", action="store_true", help="DEST on MinIO, with request counts")
    parser.add_argument("--quiet-only", action="store_true", help="skip the 1%% night")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        minio, proxy, root = Minio(), None, str(folder)
        before = isolate(folder, minio.client_environment)
        environment = dict(os.environ)
        if options.s3:
            stack.enter_context(
                minio.running(find_or_install(REPOSITORY / ".tools", before), folder)
            )
            minio.client.create_bucket(Bucket="crops")
            proxy, root = stack.enter_context(FaultyProxy(minio.endpoint)), "s3://crops"
            environment["AWS_ENDPOINT_URL"] = proxy.endpoint
        print(
            "| Photos | Night | Cropped | Seconds | Of them listing | Of them on Ray "
            "| Driver, MB | All processes, MB | Requests to DEST |\n" + "|---" * 9 + "|"
        )
        for count in options.photos:
            listed, dest = folder / f"{count}.parquet", open_store(f"{root}/dest-{count}")
            photos = make_up_catalogue(listed, dest, count)
            for name in ["quiet"] if options.quiet_only else ["quiet", "1%"]:
                if name == "1%":
                    replace_one_in_a_hundred(listed, photos)
                figures = night(listed, dest, environment)
                requests = "-"
                if proxy:
                    methods = Counter(method for method, _ in proxy.requests)
                    requests = ", ".join(f"{n:,} {method}" for method, n in methods.most_common())
                    proxy.requests.clear()
                print(f"| {count:,} | {name} | {figures} | {requests} |", flush=True)


if __name__ == "__main__":
    main()
