"""wellframed's speed and memory beside its peers, on the same files and cores (Linux).

    python benchmarks/speed DATA WORK [--only PART ...] [--thumbor PROGRAM] [--scale 0.1]

DATA holds the folders gaicd, coco-people and ecssd, and in camera some 12 MP JPEGs as a camera
wrote them. WORK keeps the photos that are made from
GAICD's test photos, about 5 GB. It uses every core that it may, so `taskset` chooses them. Needs
the `peers` and `train` extras. docs/performance.md describes each part.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
import alone
import gpu_layout
import inputs
import learning
import whole_job
from bench import Bench

from support.environment import isolate

PARTS = {
    "inputs": inputs.make_all,
    "peers": whole_job.beside_peers,
    "camera": whole_job.on_camera_originals,
    "small": whole_job.ten_photos,
    "cropper": alone.one_crop,
    "psnr": alone.thumbnail_quality,
    "storage": whole_job.on_each_storage,
    "sizes": whole_job.with_other_sizes,
    "gpu": gpu_layout.beside_cpu_layout,
    "learning": learning.train_and_evaluate,
    "large": whole_job.ten_times_the_photos,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path)
    add("work", type=Path)
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts, in this order")
    add("--model", default="default")
    add("--thumbor", metavar="PROGRAM", help="its server's command; without it, it is left out")
    add("--scale", type=float, default=1.0, help="times the usual number of photos and seconds")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    cores = sorted(os.sched_getaffinity(0))
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    libraries = [f"{name} {version(name)}" for name in ("ray", "onnxruntime", "pyvips-binary")]
    print(", ".join([f"{len(cores)} cores", *processor, *libraries]))

    with tempfile.TemporaryDirectory(dir=options.work) as home:
        bench = Bench(
            data=options.data.resolve(),
            work=options.work.resolve(),
            cores=cores,
            model=options.model,
            thumbor=options.thumbor,
            scale=options.scale,
            own_environment=isolate(Path(home).resolve(), {}),
        )
        for name in options.only:
            print(f"\n## {name}", flush=True)
            began = time.monotonic()
            PARTS[name](bench)
            print(f"({time.monotonic() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
