"""DINOv2 small (Oquab et al. 2023): a description of a whole picture, learnt without labels."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import file_stage
from medseg_gui.networks.catalogue import DINO
from medseg_gui.networks.graph import Compiled, OnnxGraph, Tensor, Weights, standardised

PATCH = 14
WIDTH = 384
_LAYERS, _HEADS = 12, 6
_TRAINED_GRID = 37


def describe(pictures: Array, progress: Progress) -> Array:
    """(pictures, 2, 384): each one's class token, and the mean of its patches' tokens.

    The pictures are RGB bytes, (pictures, side, side, 3), with a side that is a multiple of 14.
    """
    return _network(pictures.shape[1], progress).run({"pictures": standardised(pictures)}, progress)[0]


@file_stage(keep=2)
def _network(side: int, progress: Progress) -> Compiled:
    graph, grid = OnnxGraph(Weights(DINO)), side // PATCH
    pictures = graph.input("pictures", ["pictures", 3, side, side])
    patches = graph.convolution(pictures, "embeddings.patch_embeddings.projection", PATCH)
    patches = graph.transpose(graph.reshape(patches, 0, WIDTH, -1), 0, 2, 1)
    x = graph.add(graph.op("Pad", patches, [0, 1, 0, 0, 0, 0]), _starting_tokens(graph.weights, grid))
    for layer in range(_LAYERS):
        x = _layer(graph, x, f"encoder.layer.{layer}")
    pooling = np.zeros((2, 1 + grid**2))
    pooling[0, 0], pooling[1, 1:] = 1, 1 / grid**2
    return graph.compile(graph.op("MatMul", pooling, graph.norm(x, "layernorm")))


def _starting_tokens(weights: Weights, grid: int) -> Array:
    """The class token, then each patch's position."""
    first, *rest = weights["embeddings.position_embeddings"][0]
    planes = np.reshape(rest, (_TRAINED_GRID, _TRAINED_GRID, WIDTH)).transpose(2, 0, 1)
    places = np.stack(
        [cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC) for plane in planes], -1
    )
    return np.vstack([first + weights["embeddings.cls_token"][0], places.reshape(-1, WIDTH)])


def _layer(graph: OnnxGraph, x: Tensor, name: str) -> Tensor:
    normed = graph.norm(x, f"{name}.norm1")
    q, k, v = (
        graph.linear(normed, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")
    )
    attended = graph.linear(graph.attention(q, k, v, WIDTH, _HEADS), f"{name}.attention.output.dense")
    x = graph.add(x, graph.op("Mul", attended, graph.weights[f"{name}.layer_scale1.lambda1"]))
    hidden = graph.op("Gelu", graph.linear(graph.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
    mixed = graph.linear(hidden, f"{name}.mlp.fc2")
    return graph.add(x, graph.op("Mul", mixed, graph.weights[f"{name}.layer_scale2.lambda1"]))
