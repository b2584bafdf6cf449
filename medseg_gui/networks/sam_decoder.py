"""SAM 2.1's mask decoder: prompts and a picture's features attend to each other, and give four masks."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.networks.graph import Compiled, OnnxGraph, Tensor, Weights

WIDTH = 256
_HEADS, _MASKS = 8, 4
_EPSILON = 1e-5
_DECODER = "mask_decoder"


def place_codes(weights_matrix: Array, places: Array) -> Array:
    """(…, 256) Fourier features of (…, 2) places, whose x and y run from 0 to 1."""
    phases = 2 * np.pi * (2 * places - 1) @ weights_matrix
    return np.concatenate([np.sin(phases), np.cos(phases)], axis=-1).astype(np.float32)


def build_decoder(weights: Weights, rows: int, columns: int) -> Compiled:
    """For features of this size. It gives each mask's log odds at four times it, and its predicted IoU."""
    graph = OnnxGraph(weights)
    embedding = graph.input("sixteenth", [1, rows, columns, WIDTH])
    eighth = graph.input("eighth", [1, 2 * rows, 2 * columns, WIDTH // 4])
    quarter = graph.input("quarter", [1, 4 * rows, 4 * columns, WIDTH // 8])
    own = np.vstack(
        [weights[f"{_DECODER}.{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
    )
    tokens = graph.op("Concat", own[None], graph.input("prompts", [1, "prompts", WIDTH]), axis=1)
    centres = np.stack(np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows), -1)
    places = place_codes(weights["shared_image_embedding.positional_embedding"], centres.reshape(1, -1, 2))
    picture = graph.reshape(graph.add(embedding, _earlier_mask(graph, rows, columns)), 1, -1, WIDTH)
    tokens, picture = _transformer(graph, tokens, picture, places)

    picture = _doubled(graph, picture, f"{_DECODER}.upscale_conv1", rows, columns)
    picture = graph.op("Gelu", graph.norm(graph.add(picture, eighth), f"{_DECODER}.upscale_layer_norm"))
    picture = _doubled(graph, picture, f"{_DECODER}.upscale_conv2", 2 * rows, 2 * columns)
    picture = graph.reshape(graph.op("Gelu", graph.add(picture, quarter)), -1, WIDTH // 8)
    filters = [_head(graph, tokens, 2 + mask, f"output_hypernetworks_mlps.{mask}") for mask in range(_MASKS)]
    masks = graph.op("Gemm", graph.op("Concat", *filters, axis=0), picture, transB=1)
    quality = graph.op("Sigmoid", _head(graph, tokens, 1, "iou_prediction_head"))
    return graph.compile(graph.reshape(masks, _MASKS, 4 * rows, 4 * columns), graph.reshape(quality, _MASKS))


def _earlier_mask(graph: OnnxGraph, rows: int, columns: int) -> Tensor:
    name, x = "prompt_encoder.mask_embed", graph.input("earlier", [1, 1, 4 * rows, 4 * columns])
    for step in (1, 2):
        x = graph.transpose(graph.convolution(x, f"{name}.conv{step}", 2), 0, 2, 3, 1)
        x = graph.op("Gelu", graph.norm(x, f"{name}.layer_norm{step}"))
        x = graph.transpose(x, 0, 3, 1, 2) if step == 1 else graph.linear(x, f"{name}.conv3")
    nothing = graph.weights["prompt_encoder.no_mask_embed.weight"]
    return graph.add(graph.op("Mul", graph.add(x, -nothing), graph.input("has_earlier", [1])), nothing)


def _transformer(graph: OnnxGraph, prompts: Tensor, picture: Tensor, places: Array) -> tuple[Tensor, Tensor]:
    def attend(name: str, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        width = len(graph.weights[f"{name}.q_proj.bias"])
        q, k, v = (
            graph.linear(x, f"{name}.{part}_proj")
            for part, x in zip("qkv", (queries, keys, values), strict=True)
        )
        return graph.linear(graph.attention(q, k, v, width, _HEADS), f"{name}.o_proj")

    def updated(x: Tensor, change: Tensor, norm: str) -> Tensor:
        return graph.norm(graph.add(x, change), norm, _EPSILON)

    root, tokens = f"{_DECODER}.transformer", prompts
    for layer in (0, 1):
        name, placed = f"{root}.layers.{layer}", graph.add(picture, places)
        if layer == 0:
            tokens = graph.norm(
                attend(f"{name}.self_attn", tokens, tokens, tokens), f"{name}.layer_norm1", _EPSILON
            )
        else:
            asking = graph.add(tokens, prompts)
            tokens = updated(
                tokens, attend(f"{name}.self_attn", asking, asking, tokens), f"{name}.layer_norm1"
            )
        seen = attend(f"{name}.cross_attn_token_to_image", graph.add(tokens, prompts), placed, picture)
        tokens = updated(tokens, seen, f"{name}.layer_norm2")
        hidden = graph.op("Relu", graph.linear(tokens, f"{name}.mlp.proj_in"))
        tokens = updated(tokens, graph.linear(hidden, f"{name}.mlp.proj_out"), f"{name}.layer_norm3")
        told = attend(f"{name}.cross_attn_image_to_token", placed, graph.add(tokens, prompts), tokens)
        picture = updated(picture, told, f"{name}.layer_norm4")
    seen = attend(
        f"{root}.final_attn_token_to_image", graph.add(tokens, prompts), graph.add(picture, places), picture
    )
    return updated(tokens, seen, f"{root}.layer_norm_final_attn"), picture


def _doubled(graph: OnnxGraph, x: Tensor, name: str, rows: int, columns: int) -> Tensor:
    """A transposed convolution of stride 2, as the product that it is."""
    kernel = graph.weights[f"{name}.weight"]
    x = graph.op("MatMul", x, kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1))
    x = graph.transpose(graph.reshape(x, rows, columns, 2, -1), 0, 2, 1, 3)
    return graph.add(graph.reshape(x, 1, 2 * rows, 2 * columns, -1), graph.weights[f"{name}.bias"])


def _head(graph: OnnxGraph, tokens: Tensor, place: int, name: str) -> Tensor:
    x = graph.op("Gather", tokens, np.array(place), axis=1)
    for layer in ("proj_in", "layers.0"):
        x = graph.op("Relu", graph.linear(x, f"{_DECODER}.{name}.{layer}"))
    return graph.linear(x, f"{_DECODER}.{name}.proj_out")
