"""Run the network's ONNX export on the CPU, with no torch."""

import onnxruntime

from wellframed.boxes import Floats, Pixels
from wellframed.network.base import Runner


def _session(graph: bytes, threads: int | None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    # A spinning thread would take its core from decoding and encoding.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it keeps a plan for each shape, and box counts vary
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxRunner(Runner):
    def __init__(self, trunk: bytes, scorer: bytes, threads: int | None) -> None:
        self._trunk = _session(trunk, threads)
        self._scorer = _session(scorer, threads)

    def infer(self, pixels: Pixels) -> list[Floats]:
        maps: list[Floats] = self._trunk.run(None, {"pixels": pixels})
        return maps

    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]:
        inputs = {"basic": basic, "person": person, "aspect": aspect, "boxes": boxes}
        scores, heatmap = self._scorer.run(None, inputs)
        return scores, heatmap
