"""`ray job submit` on three nodes that have the dependencies but not wellframed."""

import json
import os
import re
import shutil
import site
import subprocess
import tempfile
import venv
from pathlib import Path

import pytest

from support import REPOSITORY
from support.catalogue import Catalogue, jpeg
from support.minio import free_port
from support.processes import PATIENCE_SECONDS, descendants, kill_tree, wait_until
from wellframed.models.folder import DEFAULT_FOLDER

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


# `ray start --address` refuses to run while Ray is bound to loopback; Ray's test cluster does not.
THREE_NODES = """
import sys, time
from ray.cluster_utils import Cluster
cluster = Cluster()
head = {"dashboard_agent_listen_port": int(sys.argv[2]), "include_dashboard": True}
cluster.add_node(num_cpus=0, dashboard_port=int(sys.argv[1]), **head)
cluster.add_node(num_cpus=1)
doomed = cluster.add_node(num_cpus=1)
print("last raylet:", doomed.all_processes["raylet"][0].process.pid, flush=True)
time.sleep(3600)
"""


class Cluster:
    def __init__(self, folder):
        venv.create(folder / "venv", symlinks=True)
        self.python = str(folder / "venv" / "bin" / "python")
        # The packages, but not their .pth files, one of which is wellframed's editable install.
        [packages] = (folder / "venv").glob("lib/*/site-packages")
        (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
            "PATH": f"{folder}/venv/bin:{os.environ['PATH']}",
            "RAY_TMPDIR": str(folder),
            "RAY_AUTH_MODE": "token",
        }
        self.dashboard, self.log = free_port(), folder / "cluster.log"
        command = [self.python, "-c", THREE_NODES, str(self.dashboard), str(free_port())]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self.environment)

    def last_raylet(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"last raylet: (\d+)\n", self.log.read_text())
        return found and int(found[1])

    def submit(self, checkout, *arguments, how=("--working-dir", "."), prefix=()):
        command = [self.python, "-m", "ray.scripts.scripts", "job", "submit", *how]
        command += [f"--address=http://127.0.0.1:{self.dashboard}", "--", *prefix]
        command += ["python", "jobs/crop_catalog.py", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=checkout, env=self.environment, **pipes)


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(Path(folder))  # a short path, as Ray's sockets lie in it
        try:
            wait_until(cluster.last_raylet, "the cluster")
            yield cluster
        finally:
            kill_tree(cluster.process.pid)
            cluster.process.wait()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("infra", "jobs", "pipeline"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copytree(DEFAULT_FOLDER, folder / "my-model")
    (folder / "crop.toml").write_text("[renditions.card]\nwidth = 90\nheight = 60\n")
    return folder


def finish(job):
    return job.communicate(timeout=PATIENCE_SECONDS)[0]


def test_working_dir_alone_is_enough_but_dest_must_lie_outside_it(cluster, checkout, tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(2)
    output = finish(cluster.submit(checkout, catalogue.source.address, catalogue.dest.address))
    assert "2 photos: 2 cropped." in output, output
    job = cluster.submit(checkout, "jobs", "out")
    assert "give an absolute path or a bucket" in finish(job) and job.returncode


@pytest.mark.parametrize("unshared", ["SOURCE", "DEST"])
def test_path_that_the_nodes_do_not_share_is_refused(cluster, checkout, tmp_path, unshared):
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        pytest.skip("needs a mount namespace, to give the driver a disk of its own")
    catalogue = Catalogue(tmp_path / "SOURCE", tmp_path / "DEST")
    catalogue.fill(4)
    (tmp_path / "own").mkdir()
    own_disk = tmp_path / "own-disk.sh"
    own_disk.write_text(
        f'mount -t tmpfs none {tmp_path}/own && cp -r {tmp_path}/SOURCE {tmp_path}/own && exec "$@"'
    )
    paths = {name: tmp_path / name for name in ("SOURCE", "DEST")}
    paths[unshared] = tmp_path / "own" / unshared
    job = cluster.submit(checkout, *paths.values(), prefix=[*OWN_MOUNTS, "sh", own_disk])
    output = finish(job)
    assert f"does not see {unshared}" in output and job.returncode, output
    assert not list(tmp_path.rglob("thumbnails"))


def test_job_brings_code_model_and_config_and_outlives_a_node(cluster, checkout, bucket):
    """Last, since it leaves the cluster a node short."""
    found = subprocess.run([cluster.python, "-c", "import wellframed"], env=cluster.environment)
    assert found.returncode, "the cluster should lack wellframed: install it as editable"
    doomed = cluster.last_raylet()
    catalogue = Catalogue(f"{bucket}/in", f"{bucket}/out")
    for number in range(200):
        catalogue.source.write(f"{number}.jpg", jpeg(640, 480))
    addresses = catalogue.source.address, catalogue.dest.address
    options = "--model", "my-model", "--config", "crop.toml"
    job = cluster.submit(
        checkout, *addresses, *options, how=("--runtime-env", "infra/runtime-env.yaml")
    )

    def is_cropping():
        assert job.poll() is None, finish(job)
        return any("stages.isolation" in line for line in descendants(doomed).values())

    wait_until(is_cropping, "the second node to get work")
    kill_tree(doomed)
    output = finish(job)
    assert job.returncode == 0 and "200 photos: 200 cropped." in output, output
    rows = catalogue.rows()
    assert len(rows) == 200 and rows["7.jpg", "card"]["model"].startswith("trained-")
    catalogue.assert_whole()
    [summary] = catalogue.files("runs")
    assert json.loads(catalogue.dest.read(summary))["workers"] == 2
