"""`crop_dataset`: the job's stages as one step of a user's own Ray Data pipeline."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.executors.cluster import limit_exit_time
from wellframed.models.lookup import find_model, find_people_source
from wellframed.settings import CropSettings, parse_sizes

if TYPE_CHECKING:
    import ray.data

_BATCH_PHOTOS = 16
# A dataset is lazy and may outlive its run, so it cannot own actors as the job does. Its workers
# hold the networks themselves, and share each GPU.
_ACTORS_PER_GPU = 5


def crop_dataset(
    dataset: "ray.data.Dataset",
    column: str = "bytes",
    *,
    sizes: Iterable[str] | str = (),
    device: Literal["cpu", "gpu"] = "cpu",
    workers: int | None = None,
    config: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> "ray.data.Dataset":
    """The dataset with the columns `crops` and `crop_error`, from its `column` of image files.

    `crops` has an entry for each size, with the manifest's fields and the `thumbnail` as bytes.
    `sizes` are written as after `--size`, and `settings` are the config file's, such as
    `render=False`. `workers` is the most actors to run; by default they fill the cluster.
    """
    import ray.data

    from wellframed.executors import ray_data

    if device not in ("cpu", "gpu"):
        raise WellframedError(f"device must be cpu or gpu, not {device!r}")
    named = {"renditions": parse_sizes(sizes), "workers": workers} | settings
    checked = load_settings(CropSettings, config, named)
    if checked.condition_bits or checked.maps:
        raise WellframedError("maps, and sizes for only some photos, need the catalogue job")
    spec = find_model(checked.model, find_people_source(checked.people))
    on_gpu = device == "gpu"
    return dataset.map_batches(
        _CropActor,
        fn_constructor_args=[
            column,
            [ray.put((spec, checked))],
            ray_data.TORCH_DEVICE if on_gpu else None,
        ],
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=checked.workers),
        num_cpus=1,
        num_gpus=1 / _ACTORS_PER_GPU if on_gpu else 0,
        batch_size=_BATCH_PHOTOS,
        batch_format="pyarrow",
    )


class _CropActor:
    """`model` holds a reference to the weights and settings, which are sent once."""

    def __init__(self, column: str, model: list[Any], device: str | None) -> None:
        import ray

        from wellframed.stages.bytes_worker import BytesWorker

        limit_exit_time()
        spec, settings = ray.get(model[0])
        self._column, self._worker = column, BytesWorker(spec, settings, device)

    def __call__(self, batch: pa.Table) -> pa.Table:
        if self._column not in batch.column_names:
            names = ", ".join(batch.column_names)
            raise WellframedError(f"the dataset has no column {self._column!r}; it has {names}")
        results = self._worker(batch[self._column].to_pylist())
        for name in results.column_names:
            batch = batch.append_column(name, results[name])
        return batch
