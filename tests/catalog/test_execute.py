"""Both layouts on one real Ray, with two CPUs and a logical GPU."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

from support import REPOSITORY, centre_model
from support.catalogue import SIZES, Catalogue, in_this_process, jpeg, pausing
from support.centre_model import CentreSpec, DiesOnceOnArrival, WaitsForASecondWorker
from support.docs import code_blocks, run_python
from support.processes import descendants
from wellframed import Cropper, WellframedError, crop_dataset
from wellframed.boxes import iou
from wellframed.executors.base import on_ray
from wellframed.executors.cluster import ray_session
from wellframed.storage import StorageError

BOX = ("x1", "y1", "x2", "y2")


@pytest.fixture(scope="module", autouse=True)
def one_ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(REPOSITORY / "tests"), prepend=os.pathsep)
        with ray_session(cpus=2, gpus=1):
            patch.setattr("wellframed.executors.ray_data.TORCH_DEVICE", "cpu")
            yield


def own_processes(name):
    return [pid for pid, command in descendants(os.getpid()).items() if name in command]


def boxes(catalogue):
    return np.array([[row[edge] for edge in BOX] for row in catalogue.rows().values()], float)


def test_layouts_agree_with_each_other_and_with_cropper(tmp_path):
    pytest.importorskip("timm")
    on_cpu = Catalogue(tmp_path / "photos", tmp_path / "cpu")
    on_gpu = Catalogue(tmp_path / "photos", tmp_path / "gpu")
    for number in range(24):
        on_cpu.source.write(
            f"{number}.jpg", jpeg(*[(1024, 700), (700, 1024), (900, 900)][number % 3])
        )
    on_cpu.source.write("bad.jpg", b"<html>")
    libraries = []

    def look_into_workers():
        for pid in own_processes("MapWorker") + own_processes("stages.isolation"):
            if (maps := Path(f"/proc/{pid}/maps")).exists():
                libraries.append(maps.read_text())

    summary = on_cpu.run(pausing(look_into_workers, on_ray), device="cpu")
    assert (summary.device, summary.workers, summary.cropped, summary.failed) == ("cpu", 2, 24, 1)
    if Path("/proc/self/maps").exists():
        assert any("onnxruntime" in loaded for loaded in libraries)
        assert not any("libtorch" in loaded for loaded in libraries)
    row = on_cpu.rows()["0.jpg", "wide"]
    crop = Cropper().crop(on_cpu.source.read("0.jpg"), size=(640, 360))
    assert tuple(row[edge] for edge in BOX) == crop.box

    summary = on_gpu.run(on_ray, maps=True)
    assert (summary.device, summary.cropped, summary.failed) == ("gpu", 24, 1)
    on_gpu.assert_whole()
    overlaps = iou(boxes(on_cpu)[:-3], boxes(on_gpu)[:-3]).diagonal()
    assert np.mean(overlaps > 0.98) >= 0.95


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_given_people_steer_crops_and_a_wrong_box_costs_one_photo(tmp_path, device):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    for key in ("left.jpg", "right.jpg", "wrong.jpg"):
        catalogue.source.write(key, jpeg(900, 300))
    table = tmp_path / "people.csv"
    rows = "key,x1,y1,x2,y2\nleft.jpg,10,20,110,300\nright.jpg,790,20,890,300\nwrong.jpg,0,0,90,"
    table.write_text(rows + "999")
    summary = catalogue.run(renditions=SIZES, device=device, people=str(table))
    assert (summary.cropped, summary.failed) == (2, 1)
    left, right, wrong = (catalogue.rows()[f"{key}.jpg", "a"] for key in ("left", "right", "wrong"))
    assert left["x1"] <= 10 and right["x2"] >= 890 and len(left["people"]) == 1
    assert "not inside the 900x300 photo" in wrong["error"]
    table.write_text(rows + "299")
    summary = catalogue.run(in_this_process)
    assert (summary.cropped, summary.failed) == (3, 0)


def test_a_detector_finds_the_jobs_people(tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.source.write("a.jpg", (REPOSITORY / "samples" / "astronaut.jpg").read_bytes())
    catalogue.run(renditions=SIZES, device="cpu", people="facebook/detr-resnet-50")
    row = catalogue.rows()["a.jpg", "a"]
    assert row["model"].endswith("+facebook/detr-resnet-50")
    assert row["people"][0]["confidence"] > 0.95


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_abort_hang_and_memory_kill_each_cost_one_photo(models, tmp_path, device):
    if device == "gpu":
        pytest.importorskip("timm")
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(12)
    causes = {
        centre_model.ABORTS: "crashed (Abort",
        centre_model.HANGS: "took over 2 s",
        centre_model.IS_KILLED: "lack of memory",
    }
    for number, width in enumerate(causes):
        catalogue.source.write(f"{4 * number:04d}x.jpg", jpeg(width))
    summary = catalogue.run(renditions=SIZES, device=device, limits={"max_seconds": 2})
    assert (summary.cropped, summary.failed) == (12, 3)
    for number, cause in enumerate(causes.values()):
        assert cause in catalogue.rows()[f"{4 * number:04d}x.jpg", "a"]["error"]
    assert catalogue.run().unchanged == 15


def test_killed_actors_cost_only_time(models, tmp_path, dest_address):
    models["default"] = CentreSpec(seconds=0.05)
    catalogue = Catalogue(tmp_path / "photos", dest_address)
    catalogue.fill(60)

    def kill_actors():
        actors = own_processes("MapWorker")
        assert actors
        for pid in actors:
            os.kill(pid, signal.SIGKILL)

    summary = catalogue.run(pausing(kill_actors, on_ray), renditions=SIZES, device="cpu")
    assert (summary.cropped, len(catalogue.rows())) == (60, 120)
    assert set(catalogue.files()) == catalogue.named_files()


def test_a_killed_gpu_actor_and_its_workers_cost_only_time(tmp_path):
    pytest.importorskip("timm")
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(80)

    def kill_actors():
        [network], workers = own_processes("NetworkActor"), own_processes("MapWorker")
        for pid in (network, workers[0]):
            os.kill(pid, signal.SIGKILL)

    summary = catalogue.run(pausing(kill_actors, on_ray), renditions=SIZES, device="gpu")
    assert (summary.cropped, len(catalogue.rows())) == (80, 160)
    assert set(catalogue.files()) == catalogue.named_files()


def test_a_gpu_actor_that_cannot_start_ends_the_run(models, tmp_path):
    pytest.importorskip("timm")
    models["default"] = centre_model.FitsNoGpu()
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(2)
    with pytest.raises(WellframedError, match=r"GPU actor could not start: .*out of memory$"):
        catalogue.run(renditions=SIZES, device="gpu")


def test_fault_in_dest_comes_back_as_one_line(models, tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(2)
    catalogue.dest.write("thumbnails", b"a file where the folder should be")
    with pytest.raises(StorageError, match=r"^cannot write to [^\n]*$"):
        catalogue.run(renditions=SIZES, device="cpu")


def test_a_bug_in_a_group_of_photos_costs_one_photo(models, tmp_path):
    pytest.importorskip("timm")
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(6)
    catalogue.source.write("0002x.jpg", jpeg(centre_model.HITS_A_BUG))
    summary = catalogue.run(renditions=SIZES, device="gpu")
    assert (summary.cropped, summary.failed) == (6, 1) and "in decide" in summary.tracebacks[0]


def test_a_gpu_that_cannot_compute_is_refused_or_passed_over(models, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("wellframed.executors.ray_data.TORCH_DEVICE", "cuda:99")
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(1)
    with pytest.raises(WellframedError, match=r"--device gpu, but (CUDA does not work|.* lack)"):
        catalogue.run(renditions=SIZES, device="gpu")
    assert catalogue.run(renditions=SIZES).device == "cpu" and "on the CPUs" in caplog.text


def test_an_actor_that_dies_as_it_starts_is_replaced(models, tmp_path):
    models["default"] = DiesOnceOnArrival(marker=str(tmp_path / "died"))
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(2)
    assert catalogue.run(renditions=SIZES, device="cpu").cropped == 2
    assert (tmp_path / "died").exists()


def test_a_pool_that_has_shrunk_grows_again(models, tmp_path, monkeypatch):
    import ray.data

    def from_one(**options):
        return strategy(**options | {"initial_size": 1})

    strategy = ray.data.ActorPoolStrategy
    monkeypatch.setattr(ray.data, "ActorPoolStrategy", from_one)
    models["default"] = WaitsForASecondWorker(folder=str(tmp_path))
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", on_ray)
    catalogue.fill(20)
    assert catalogue.run(renditions=SIZES, device="cpu").cropped == 20


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_users_own_dataset_gets_crops(device):
    import ray.data

    if device == "gpu":
        pytest.importorskip("timm")
    photo = (REPOSITORY / "samples/astronaut.jpg").read_bytes()
    photos = ray.data.from_items(
        [{"n": n, "file": x} for n, x in enumerate([photo, b"<html>", None])]
    )
    cropped = crop_dataset(photos, "file", sizes=["card=160x90"], device=device, workers=1)
    good, *bad = sorted(cropped.take_all(), key=lambda row: row["n"])
    [card] = good["crops"]
    expected = Cropper().crop(photo, size=(160, 90)).box
    assert iou(np.array([[card[edge] for edge in BOX]], float), np.array([expected], float)) > 0.98
    assert card["thumbnail"].startswith(b"\xff\xd8") and good["crop_error"] is None
    assert all(row["crop_error"] and len(row["crops"]) == 0 for row in bad)


def test_the_manuals_pipeline_runs():
    example = code_blocks("docs/pipelines.md", "python")[1]
    # Ray's workers have another working directory than this process.
    names = run_python(example.replace('"samples"', repr(str(REPOSITORY / "samples"))))
    assert names["card"]["thumbnail_width"] == 600
