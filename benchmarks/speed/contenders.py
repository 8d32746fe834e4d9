"""Ways to make a photo's thumbnails. Each is set up in a process of its own, and imports there."""

import http.client
import io
import math
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wellframed.boxes import Size, widest_window
from wellframed.settings import CropSettings
from wellframed.storage import Store

QUALITY = 85
DETECTOR = "facebook/detr-resnet-50"
Crop = Callable[[Path], None]  # reads a photo and writes its thumbnails


@dataclass(frozen=True)
class Contest:
    source: Path
    dest: Store
    settings: CropSettings
    thumbor: str | None

    @property
    def sizes(self) -> list[Size]:
        return [rendition.size for rendition in self.settings.renditions.values()]

    def each_size(self, load: Callable[[Path], Any], make: Callable[[Any, Size], bytes]) -> Crop:
        def crop(path: Path) -> None:
            photo = load(path)
            for name, size in zip(self.settings.renditions, self.sizes, strict=True):
                self.dest.write(f"{name}/{path.name}", make(photo, size))

        return crop

    def cover_scale(self, width: int, height: int) -> float:
        """How far a photo may be scaled down and still fill every size."""
        return max(max(size[0] / width, size[1] / height) for size in self.sizes)


@contextmanager
def floor(contest: Contest) -> Iterator[Crop]:
    """The least that any cropper must do. It ignores orientation, colour and aliasing."""
    import cv2
    import simplejpeg

    def decode(path: Path) -> Any:
        data = path.read_bytes()
        height, width, *_ = simplejpeg.decode_jpeg_header(data)
        spare = 1 / contest.cover_scale(width, height)
        reduction = max(one for one in (1, 2, 4, 8) if one <= max(spare, 1))
        least = {"min_width": -(-width // reduction), "min_height": -(-height // reduction)}
        return simplejpeg.decode_jpeg(data, **least)

    def centre(pixels: Any, size: Size) -> bytes:
        rows, columns = pixels.shape[:2]
        width, height = map(int, widest_window((columns, rows), size[0] / size[1]))
        window = pixels[(rows - height) // 2 :, (columns - width) // 2 :][:height, :width]
        return simplejpeg.encode_jpeg(cv2.resize(window, size), QUALITY, colorsubsampling="420")

    yield contest.each_size(decode, centre)


def _libvips() -> Any:
    import pyvips

    pyvips.cache_set_max(0)  # no file comes twice
    return pyvips.Image


def _attention(thumbnail: Callable[..., Any], source: Any, size: Size) -> bytes:
    """libvips is spared the conversion to sRGB: keeping the profile is cheaper, and also right."""
    image = thumbnail(source, size[0], height=size[1], crop="attention")
    return image.jpegsave_buffer(Q=QUALITY, keep="icc")


@contextmanager
def libvips_each(contest: Contest) -> Iterator[Crop]:
    thumbnail = _libvips().thumbnail_buffer
    yield contest.each_size(Path.read_bytes, lambda data, size: _attention(thumbnail, data, size))


@contextmanager
def libvips_once(contest: Contest) -> Iterator[Crop]:
    images = _libvips()

    def decode(path: Path) -> Any:
        data = path.read_bytes()
        upright = images.new_from_buffer(data, "").autorot()  # lazy: decodes nothing
        shape = upright.width, upright.height
        cover = math.ceil(contest.cover_scale(*shape) * max(shape))
        return images.thumbnail_buffer(data, cover).copy_memory()

    yield contest.each_size(
        decode, lambda base, size: _attention(images.thumbnail_image, base, size)
    )


@contextmanager
def smartcrop(contest: Contest) -> Iterator[Crop]:
    """With one reduced decode for all sizes, which its own command does not make."""
    from PIL import Image, ImageOps
    from smartcrop import SmartCrop

    def decode(path: Path) -> Image.Image:
        image = Image.open(path)
        image.draft("RGB", (max(map(max, contest.sizes)),) * 2)
        return ImageOps.exif_transpose(image).convert("RGB")

    def best(image: Image.Image, size: Size) -> bytes:
        top = SmartCrop().crop(image, *size)["top_crop"]
        window = image.crop((top["x"], top["y"], top["x"] + top["width"], top["y"] + top["height"]))
        file = io.BytesIO()
        window.resize(size, Image.Resampling.LANCZOS).save(file, "jpeg", quality=QUALITY)
        return file.getvalue()

    yield contest.each_size(decode, best)


@contextmanager
def thumbor(contest: Contest) -> Iterator[Crop]:
    """A server on this core. Its default storage lets it detect once for all sizes."""
    from support.minio import free_port
    from support.processes import wait_until

    port = free_port()
    settings = {
        "LOADER": "thumbor.loaders.file_loader",
        "FILE_LOADER_ROOT_PATH": str(contest.source),
        "FILE_STORAGE_ROOT_PATH": contest.dest.locate("thumbor"),
        "DETECTORS": [
            f"thumbor.detectors.{one}_detector" for one in ("face", "profile", "feature")
        ],
        "RESPECT_ORIENTATION": True,
        "QUALITY": QUALITY,
    }
    config = "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    contest.dest.write(f"{port}.conf", config.encode())
    options = f"--ip=127.0.0.1 --port={port} --log-level=error".split()
    command = [str(contest.thumbor), *options, "--conf", contest.dest.locate(f"{port}.conf")]

    def get(path: str) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(f"thumbor answered {response.status} to {path}")
            return response.read()

    def answers() -> bool:
        with suppress(ConnectionError):
            return bool(get("/healthcheck"))
        return server.poll() is not None

    with subprocess.Popen(command) as server:
        try:
            wait_until(answers, "thumbor")
            yield contest.each_size(
                lambda path: path.name,
                lambda name, size: get(f"/unsafe/{size[0]}x{size[1]}/smart/{name}"),
            )
        finally:
            server.kill()


@contextmanager
def paper(contest: Contest) -> Iterator[Crop]:
    """A ResNet-50 detector, then the paper's VGG16 network, whose weights here are random."""
    from wellframed.models.detector import find_detector
    from wellframed.models.folder import model_around
    from wellframed.network.model import Network
    from wellframed.network.runner import TorchRunner
    from wellframed.photos import Photo, render
    from wellframed.training.presets import load_recipe

    architecture = load_recipe("paper")[0].architecture
    runner = TorchRunner(Network(architecture), "cpu", threads=1)
    model = model_around(runner, architecture, find_detector(DETECTOR), None, threads=1)
    renditions = contest.settings.renditions

    def crop(path: Path) -> None:
        photo = Photo(path, contest.sizes)
        view = photo.view(architecture.view_size(photo.size))
        [decision] = model.decide([view], [one.target for one in renditions.values()])
        for (name, rendition), chosen in zip(renditions.items(), decision.crops, strict=True):
            contest.dest.write(f"{name}/{path.name}", render(photo, chosen.box, rendition))

    yield crop


@contextmanager
def bare_loop(contest: Contest) -> Iterator[Crop]:
    """The job's stages in one thread: no Ray, no crash isolation, and the rows are not stored."""
    from wellframed.stages.base import WorkItem
    from wellframed.stages.isolated import pixel_stages
    from wellframed.stages.needs import needs_of
    from wellframed.stages.read import Read
    from wellframed.stages.rows import rows_and_files

    job = job_for(contest.source, contest.dest, contest.settings)
    read = Read(job.source.read, job.settings.limits)
    stages = pixel_stages(job.spec, job.settings)

    def crop(path: Path) -> None:
        read([item := WorkItem(path.name)])
        item.needs = needs_of(item, job.settings)
        for stage in stages:
            stage([item])
        if item.failure:
            raise item.failure.error(item.key)
        for file in rows_and_files(item, job)[1]:
            job.dest.write(file.path, file.data)

    yield crop


def job_for(source: Path, dest: Store, named: CropSettings) -> Any:
    from wellframed.manifest.snapshot import new_id
    from wellframed.planning.fingerprints import fingerprint_of
    from wellframed.planning.options import RunOptions
    from wellframed.planning.run_settings import resolve
    from wellframed.sources import open_source
    from wellframed.stages.job import Job

    settings, spec, run_settings, _ = resolve(named, RunOptions(), str(source), None)
    return Job(
        new_id(),
        open_source(source, settings),
        dest,
        spec,
        settings,
        fingerprint_of(settings, run_settings),
    )


NAMES = {
    floor: "the floor",
    libvips_each: "libvips, a call a size",
    libvips_once: "libvips, decoding once",
    smartcrop: "smartcrop.py",
    thumbor: "thumbor",
    paper: "the paper's way",
    bare_loop: "wellframed, bare loop",
}
