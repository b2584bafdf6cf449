"""SAM 2.1 tiny's image encoder (Ravi et al. 2024): a Hiera transformer under a feature pyramid."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.networks.graph import Compiled, OnnxGraph, Tensor, Weights

_STAGES = ((1, 96, 1, 8), (2, 192, 2, 4), (7, 384, 4, 14), (2, 768, 8, 7))
"""Each one's blocks, width, heads and the side of its windows."""
_GLOBAL_BLOCKS = (5, 7, 9)
_BACKBONE = "vision_encoder.backbone"

Size = tuple[int, int]


def build_encoder(weights: Weights, height: int, width: int) -> Compiled:
    """From a picture to features at a sixteenth, an eighth and a quarter of its size, channels last."""
    graph, size = OnnxGraph(weights), (height // 4, width // 4)
    x = graph.convolution(
        graph.input("picture", [1, 3, height, width]), f"{_BACKBONE}.patch_embed.projection", 4, 3
    )
    x = graph.add(graph.transpose(x, 0, 2, 3, 1), _positions(weights, size))
    levels, number = [], 0
    for stage, (blocks, channels, heads, window) in enumerate(_STAGES):
        for block in range(blocks):
            halves = stage > 0 and block == 0  # It still has the windows of the stage before.
            side = 0 if number in _GLOBAL_BLOCKS else _STAGES[stage - 1][3] if halves else window
            x = _block(graph, x, f"{_BACKBONE}.blocks.{number}", size, channels, heads, side, halves)
            size, number = (size[0] // 2, size[1] // 2) if halves else size, number + 1
        levels.append(x)
    quarter, eighth, sixteenth, coarsest = levels
    doubled = graph.op(
        "Resize", graph.linear(coarsest, "vision_encoder.neck.convs.0"), "", np.array([1.0, 2, 2, 1])
    )
    embedding = graph.add(graph.linear(sixteenth, "vision_encoder.neck.convs.1"), doubled)
    return graph.compile(
        graph.add(embedding, weights["no_memory_embedding"]),
        _lateral(graph, eighth, "vision_encoder.neck.convs.2", "mask_decoder.conv_s1"),
        _lateral(graph, quarter, "vision_encoder.neck.convs.3", "mask_decoder.conv_s0"),
    )


def _positions(weights: Weights, size: Size) -> Array:
    planes = weights[f"{_BACKBONE}.pos_embed"][0]
    overall = np.stack([cv2.resize(plane, size[::-1], interpolation=cv2.INTER_CUBIC) for plane in planes], -1)
    in_window = weights[f"{_BACKBONE}.pos_embed_window"][0].transpose(1, 2, 0)
    return np.asarray(overall + np.tile(in_window, (size[0] // len(in_window), size[1] // len(in_window), 1)))


def _lateral(graph: OnnxGraph, x: Tensor, first: str, second: str) -> Tensor:
    """Two linear layers as one, which spares a wide array at the largest size."""
    inner, outer = (graph.weights[f"{name}.weight"][:, :, 0, 0] for name in (first, second))
    bias = outer @ graph.weights[f"{first}.bias"] + graph.weights[f"{second}.bias"]
    return graph.add(graph.op("MatMul", x, (outer @ inner).T), bias)


def _block(
    graph: OnnxGraph, x: Tensor, name: str, size: Size, channels: int, heads: int, side: int, halves: bool
) -> Tensor:
    normed, window = graph.norm(x, f"{name}.layer_norm1"), (side, side) if side else size
    counts = -(-size[0] // window[0]), -(-size[1] // window[1])

    def projected(part: int) -> Tensor:
        """Padding to whole windows comes after the product, as the bias that a zero would give."""
        rows = slice(part * channels, (part + 1) * channels)
        matrix, bias = (graph.weights[f"{name}.attn.qkv.{kind}"][rows] for kind in ("weight", "bias"))
        values = graph.op("MatMul", normed, matrix.T)
        if any(padding := [counts[axis] * window[axis] - size[axis] for axis in (0, 1)]):
            values = graph.op("Pad", values, [0, 0, 0, 0, 0, *padding, 0])
        return graph.add(values, bias)

    def in_windows(values: Tensor, shape: Size) -> Tensor:
        cut = graph.reshape(values, counts[0], shape[0], counts[1], shape[1] * channels)
        return graph.reshape(graph.transpose(cut, 0, 2, 1, 3), -1, shape[0] * shape[1], channels)

    queries, keys, values = projected(0), in_windows(projected(1), window), in_windows(projected(2), window)
    if halves:
        x = _pooled(graph, graph.linear(normed, f"{name}.proj"), size)
        queries = _pooled(graph, queries, (counts[0] * window[0], counts[1] * window[1]))
        size, window = (size[0] // 2, size[1] // 2), (window[0] // 2, window[1] // 2)
    attended = graph.attention(in_windows(queries, window), keys, values, channels, heads)
    attended = graph.transpose(graph.reshape(attended, *counts, window[0], window[1] * channels), 0, 2, 1, 3)
    attended = graph.reshape(attended, 1, counts[0] * window[0], counts[1] * window[1], channels)
    x = graph.add(x, graph.linear(graph.op("Slice", attended, [0, 0], size, [1, 2]), f"{name}.attn.proj"))
    hidden = graph.op("Gelu", graph.linear(graph.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.proj_in"))
    return graph.add(x, graph.linear(hidden, f"{name}.mlp.proj_out"))


def _pooled(graph: OnnxGraph, x: Tensor, size: Size) -> Tensor:
    """The largest of each two by two."""
    corners = [
        graph.op("Slice", x, [row, column], size, [1, 2], [2, 2]) for row in (0, 1) for column in (0, 1)
    ]
    return graph.op("Max", *corners)
