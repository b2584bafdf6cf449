"""A network's layers as an ONNX graph over its official weights, run by ONNX Runtime."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.networks.catalogue import Network

Tensor = str
"""A value in a graph, by its name."""

_OPSET, _IR_VERSION = 20, 9
_INLINE_BYTES = 1024  # ONNX Runtime needs shapes and axes inside the graph; weights are handed over apart.
_POLL_SECONDS = 0.05
_IMAGENET_MEAN, _IMAGENET_SD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def standardised(rgb: Array) -> Array:
    """RGB bytes (…, height, width, 3) as both networks were trained on them: (…, 3, height, width)."""
    return np.ascontiguousarray(np.moveaxis((rgb / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_SD, -1, -3))


class Weights:
    def __init__(self, network: Network) -> None:
        if (path := network.weights) is None:
            raise UserError(f"{network.title} is not installed. Install it under Help ▸ Pretrained networks.")
        if fingerprint(path) != network.sha256:
            raise UserError("this file is damaged. Install it again under Help ▸ Pretrained networks.", path)
        self._file = safe_open(path, "numpy")

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(name))  # type: ignore[no-untyped-call]


class Compiled:
    def __init__(self, session: Any) -> None:
        self._session = session

    def run(self, inputs: Mapping[str, Array], progress: Progress) -> list[Array]:
        """A cancelled job stops within one layer."""
        options, finished = _runtime().RunOptions(), threading.Event()
        options.log_severity_level = 4  # Being stopped is no error.

        def watch() -> None:
            while not finished.wait(_POLL_SECONDS):
                options.terminate = progress.cancelled.is_set()

        progress.check()
        threading.Thread(target=watch, daemon=True).start()
        try:
            return list(self._session.run(None, dict(inputs), options))
        finally:
            finished.set()
            progress.check()


class OnnxGraph:
    """Each method adds a layer. Layers with weights take the prefix of their names in the weights' file."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: dict[Tensor, Array] = {}

    def input(self, name: str, shape: Sequence[int | str]) -> Tensor:
        """A text in the shape stands for a size that varies."""
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def op(self, kind: str, *inputs: Tensor | Array | float | Sequence[int], **attributes: Any) -> Tensor:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"value{len(self._nodes)}"], **attributes))
        return f"value{len(self._nodes) - 1}"

    def add(self, first: Tensor, second: Tensor | Array) -> Tensor:
        return self.op("Add", first, second)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        """0 keeps a size, and −1 takes what is left."""
        return self.op("Reshape", x, shape)

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        return self.op("Transpose", x, perm=order)

    def linear(self, x: Tensor, name: str) -> Tensor:
        matrix, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.add(self.op("MatMul", x, matrix.reshape(len(matrix), -1).T), bias)

    def convolution(self, x: Tensor, name: str, stride: int, padding: int = 0) -> Tensor:
        kernel, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("Conv", x, kernel, bias, strides=[stride] * 2, pads=[padding] * 4)

    def norm(self, x: Tensor, name: str, epsilon: float = 1e-6) -> Tensor:
        """Over the last axis."""
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def attention(self, queries: Tensor, keys: Tensor, values: Tensor, width: int, heads: int) -> Tensor:
        """All are (batch, tokens, width)."""
        queries = self.op("Mul", queries, (width / heads) ** -0.5)
        q, k, v = (self.reshape(each, 0, 0, heads, width // heads) for each in (queries, keys, values))
        likeness = self.op("MatMul", self.transpose(q, 0, 2, 1, 3), self.transpose(k, 0, 2, 3, 1))
        mixed = self.op("MatMul", self.op("Softmax", likeness), self.transpose(v, 0, 2, 1, 3))
        return self.reshape(self.transpose(mixed, 0, 2, 1, 3), 0, 0, width)

    def compile(self, *outputs: Tensor) -> Compiled:
        large = {name: array for name, array in self._constants.items() if array.nbytes > _INLINE_BYTES}
        constants = [
            _placeholder(name, array) if name in large else numpy_helper.from_array(array, name)
            for name, array in self._constants.items()
        ]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "network", self._inputs, results, constants)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )
        onnxruntime = _runtime()
        options = onnxruntime.SessionOptions()
        options.enable_cpu_mem_arena = False  # It would keep a picture's working memory for good.
        options.add_session_config_entry(
            "session.intra_op.allow_spinning", "0"
        )  # The window needs the cores too.
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
        options.add_external_initializers(list(large), values)
        return Compiled(
            onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        )

    def _constant(self, value: Array | float | Sequence[int]) -> Tensor:
        array = np.asarray(value)
        name = f"constant{len(self._constants)}"
        self._constants[name] = array.astype(
            np.float32 if array.dtype.kind == "f" else np.int64, "C", copy=False
        )
        return name


@cache
def _runtime() -> Any:
    """Unless it is told otherwise before it loads, ONNX Runtime reports its use to its makers."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Some Windows builds heed only this.
    return onnxruntime


def _placeholder(name: str, array: Array) -> TensorProto:
    tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor
