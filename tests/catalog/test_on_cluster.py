"""`ray job submit` on three nodes that have the dependencies but not wellframed."""

import json
import os
import shutil
import site
import subprocess
import sys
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


class Cluster:
    def __init__(self, folder):
        self.folder, self.nodes = folder, []
        venv.create(folder / "venv", symlinks=True)
        self.python = str(folder / "venv" / "bin" / "python")
        # The packages, but not their .pth files, one of which is wellframed's editable install.
        [packages] = (folder / "venv").glob("lib/*/site-packages")
        (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
            "PATH": f"{folder}/venv/bin:{os.environ['PATH']}",
            "RAY_TMPDIR": str(folder),
            "RAY_health_check_period_ms": "1000",
        }
        self.ray = [self.python, "-m", "ray.scripts.scripts"]
        self.address, self.dashboard = f"127.0.0.1:{free_port()}", free_port()

    def add_node(self, *options, prefix=()):
        log = self.folder / f"node{len(self.nodes)}.log"
        command = [*prefix, *self.ray, "start", "--block", "--node-ip-address=127.0.0.1", *options]
        command += ["--object-store-memory=100000000", "--min-worker-port=0", "--max-worker-port=0"]
        command += [f"--dashboard-agent-listen-port={free_port()}"]
        with log.open("w") as output:
            node = subprocess.Popen(
                command,
                stdout=output,
                stderr=output,
                env=self.environment | {"PYTHONUNBUFFERED": "1"},
            )
        self.nodes.append(node)
        wait_until(lambda: "runtime started" in log.read_text() or node.poll(), "a node")
        assert node.poll() is None, log.read_text()
        return node

    def add_worker(self, prefix=()):
        return self.add_node(f"--address={self.address}", "--num-cpus=1", prefix=prefix)

    def submit(self, checkout, *arguments, how=("--working-dir", ".")):
        command = [*self.ray, "job", "submit", f"--address=http://127.0.0.1:{self.dashboard}"]
        command += [*how, "--", "python", "jobs/crop_catalog.py", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=checkout, env=self.environment, **pipes)


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(Path(folder))  # a short path, as Ray's sockets lie in it
        try:
            cluster.add_node(
                *("--head", "--num-cpus=0", f"--port={cluster.address.partition(':')[2]}"),
                f"--dashboard-port={cluster.dashboard}",
                f"--ray-client-server-port={free_port()}",
            )
            cluster.add_worker()
            yield cluster
        finally:
            for node in reversed(cluster.nodes):
                kill_tree(node)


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


def test_job_brings_code_model_and_config_and_outlives_a_node(cluster, checkout, bucket):
    found = subprocess.run([cluster.python, "-c", "import wellframed"], env=cluster.environment)
    assert found.returncode, "the cluster should lack wellframed: install it as editable"
    doomed = cluster.add_worker()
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
        return any("stages.isolation" in line for line in descendants(doomed.pid).values())

    wait_until(is_cropping, "the second node to get work")
    kill_tree(doomed)
    output = finish(job)
    assert job.returncode == 0 and "200 photos: 200 cropped." in output, output
    rows = catalogue.rows()
    assert len(rows) == 200 and rows["7.jpg", "card"]["model"].startswith("trained-")
    catalogue.assert_whole()
    [summary] = catalogue.files("runs")
    assert json.loads(catalogue.dest.read(summary))["workers"] == 2


def test_working_dir_alone_is_enough_but_dest_must_lie_outside_it(cluster, checkout, tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(2)
    output = finish(cluster.submit(checkout, catalogue.source.address, catalogue.dest.address))
    assert "2 photos: 2 cropped." in output, output
    job = cluster.submit(checkout, "jobs", "out")
    assert "give an absolute path or s3://" in finish(job) and job.returncode


def test_path_that_a_node_does_not_share_is_refused(cluster, checkout, tmp_path):
    if sys.platform != "linux" or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        pytest.skip("needs a mount namespace, to hide a folder from one node")
    catalogue = Catalogue(tmp_path / "local" / "photos", tmp_path / "dest")
    catalogue.fill(4)
    hide = f'mount -t tmpfs none {tmp_path}/local && exec "$@"'
    node = cluster.add_worker([*OWN_MOUNTS, "sh", "-c", hide, "sh"])
    job = cluster.submit(checkout, catalogue.source.address, catalogue.dest.address)
    output = finish(job)
    kill_tree(node)
    assert "does not see SOURCE" in output and job.returncode
    assert not catalogue.files("thumbnails", "manifests")
