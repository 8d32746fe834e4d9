"""What can be checked of infra/ without a container engine."""

import argparse
import re
import shlex
from importlib import import_module

import pytest
import yaml

from support import REPOSITORY

INFRA = REPOSITORY / "infra"
DOCKERFILE = (INFRA / "Dockerfile").read_text()
COMMANDS = {"crop_catalog.py": "crop", "train_cropper.py": "train"}


@pytest.mark.parametrize("name", ["nightly", "backfill-gpu", "training"])
def test_kuberay_job_runs_a_real_command_on_the_images_ray(name):
    spec = yaml.safe_load((INFRA / "kuberay" / f"{name}.yaml").read_text())["spec"]
    job = spec.get("jobTemplate", spec)
    _, script, *words = shlex.split(job["entrypoint"])
    script = REPOSITORY / script.removeprefix("/opt/wellframed/")
    assert script.is_file()
    parser = argparse.ArgumentParser()
    import_module(f"wellframed.cli.{COMMANDS[script.name]}").add_arguments(parser)
    arguments = parser.parse_args(words)

    cluster = job["rayClusterSpec"]
    assert f"ray=={cluster['rayVersion']}" in DOCKERFILE
    [group] = cluster["workerGroupSpecs"]
    limits = group["template"]["spec"]["containers"][0]["resources"]["limits"]
    assert ("nvidia.com/gpu" in limits) == (arguments.device == "gpu")
    assert arguments.workers <= group["replicas"] * int(limits["cpu"])


def test_dockerfile_copies_what_exists_and_is_not_ignored():
    copied = [line.split()[:-1] for line in re.findall(r"^COPY (.*)", DOCKERFILE, re.MULTILINE)]
    allowed = (INFRA / "Dockerfile.dockerignore").read_text().split()
    assert copied
    for path in (path for paths in copied for path in paths):
        assert (REPOSITORY / path).exists() and f"!{path}" in allowed


def test_the_image_finds_gkes_gpu_driver_and_sends_no_reports():
    lines = re.findall(r"^ENV (.*)", DOCKERFILE, re.MULTILINE)
    variables = dict(word.split("=") for line in lines for word in line.split())
    assert "/usr/local/nvidia/lib64" in variables["LD_LIBRARY_PATH"].split(":")
    assert (variables["ORT_DISABLE_TELEMETRY"], variables["RAY_USAGE_STATS_ENABLED"]) == ("1", "0")
