"""Write the ONNX file that the CPU runtime reads."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from retina_monai.atomic import write_bytes
from retina_monai.imaging.tiles import SIZE_MULTIPLE
from retina_monai.inference.picture_network import PictureNetwork
from retina_monai.model_spec import ModelSpec


def write_onnx(spec: ModelSpec, weights: Path, path: Path) -> None:
    """Export a graph from a prepared ``picture``, uint8 (1, H, W, 3), to ``probabilities``.

    H and W are the model's tile, or any multiples of 32 if it has none.
    """
    if spec.tile is None:
        size = (6 * SIZE_MULTIPLE, 8 * SIZE_MULTIPLE)
        rows, columns = torch.export.Dim("rows", min=1), torch.export.Dim("columns", min=1)
        free = ({1: SIZE_MULTIPLE * rows, 2: SIZE_MULTIPLE * columns},)
    else:
        size, free = (spec.tile, spec.tile), None
    logging.getLogger("onnxscript").setLevel(logging.ERROR)  # it lists each node that it leaves
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            PictureNetwork(spec, weights),
            (torch.zeros(1, *size, 3, dtype=torch.uint8),),
            input_names=["picture"],
            output_names=["probabilities"],
            dynamic_shapes=free,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _drop_source_notes(model.graph)
    _store_as_half(model.graph)
    write_bytes(path, model.SerializeToString())


def _drop_source_notes(graph: onnx.GraphProto) -> None:
    """The exporter notes each node's stack trace, with the paths of the machine that trained."""
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input):
        part.ClearField("metadata_props")


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file: kernels are kept in fp16 and widened when the graph is loaded."""
    casts = []
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            values = onnx.numpy_helper.to_array(tensor)
            if values.size < 256 or np.abs(values).max() > np.finfo(np.float16).max:
                continue
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), stored))
            casts.append(onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))
    nodes = [*casts, *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
