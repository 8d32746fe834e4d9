"""A network as safetensors and two ONNX graphs. Weights are stored in half precision."""

import copy
import logging
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.export import Dim

from wellframed.network.architecture import COARSEST_STRIDE
from wellframed.network.model import Network

MIN_FLOAT16_SIZE = 1024  # values; smaller tensors, such as variances, need their range


def export_network(trained: Network) -> tuple[bytes, bytes, bytes]:
    """The weights, the graph of the trunk with its heads, and the scorer's graph.

    Both runners get the very same rounded weights, and compute in single precision.
    """
    network = copy.deepcopy(trained).cpu().eval()
    weights = {
        name: (value.half() if value.numel() >= MIN_FLOAT16_SIZE else value).contiguous()
        for name, value in network.state_dict().items()
    }
    network.load_state_dict(weights)

    batch, rows, columns = Dim("batch"), Dim("rows", min=2, max=512), Dim("columns", min=2, max=512)
    pixels = torch.zeros(2, 4 * COARSEST_STRIDE, 5 * COARSEST_STRIDE, 3, dtype=torch.uint8)
    trunk = _graph(
        network,
        {"pixels": (pixels, {0: batch, 1: COARSEST_STRIDE * rows, 2: COARSEST_STRIDE * columns})},
        ["basic", "people", "subjects", "regions"][: len(network(pixels))],
    )
    basic = torch.zeros(2, network.architecture.scorer.channels, 12, 14)
    scorer = _graph(
        network.scorer,
        {
            "basic": (basic, {0: batch, 2: rows, 3: columns}),
            "person": (torch.zeros(2, 4), {0: batch}),
            "aspect": (torch.ones(2), {0: batch}),
            "boxes": (torch.zeros(2, 7, 4), {0: batch, 1: Dim("boxes")}),
        },
        ["scores", "heatmap"],
    )
    return save(weights), trunk, scorer


def _graph(
    module: nn.Module, inputs: dict[str, tuple[Tensor, dict[int, Dim]]], outputs: Sequence[str]
) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # about torch's own internals
        program = torch.onnx.export(
            module,
            tuple(example for example, _ in inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=[axes for _, axes in inputs.values()],
            optimize=False,  # folding batch norms would undo the rounding; the runtime folds them
            verbose=False,
        )
    assert program is not None
    onnxscript.optimizer.fold_constants(program.model)
    onnxscript.optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    _drop_metadata(model.graph)
    _store_as_float16(model.graph)
    serialised: bytes = model.SerializeToString()
    return serialised


def _drop_metadata(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, with the paths of the machine that trained."""
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def _store_as_float16(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size >= MIN_FLOAT16_SIZE:
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), stored))
            widen = onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
