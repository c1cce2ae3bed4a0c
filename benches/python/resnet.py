"""ResNet-18 in PyTorch or ONNX Runtime. `src/resnet.rs` starts it with the name of the library."""

import io
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import huggingface_hub
import numpy as np
import timm
import torch
import worker
from numpy.typing import NDArray

MODEL = "resnet18.a1_in1k"

Classify = Callable[[NDArray[np.float32]], Any]


def load_torch(model: Any) -> tuple[str, Classify]:
    def classify(images: NDArray[np.float32]) -> Any:
        with torch.inference_mode():
            return model(torch.from_numpy(images))

    return f"{torch.__version__}, with timm {timm.__version__}", classify


def load_onnx(model: Any) -> tuple[str, Classify]:
    import onnxruntime

    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3, 224, 224),)
        torch.onnx.export(
            model, example, graph, input_names=["x"], dynamic_axes={"x": {0: "batch"}}, dynamo=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
    return onnxruntime.__version__, lambda images: session.run(None, {"x": images})[0]


def download() -> str:
    """Returns the path of the weights."""
    return str(huggingface_hub.hf_hub_download(f"timm/{MODEL}", "model.safetensors"))


def main(library: str) -> None:
    model = timm.create_model(MODEL, pretrained=True).eval()
    version, classify = {"torch": load_torch, "onnxruntime": load_onnx}[library](model)

    def prepare(images: str) -> object:
        """Readies the call `classify` on the images in a file, and returns its result, flat."""
        worker.calls["classify"] = call = partial(classify, np.load(images))
        return call().flatten().tolist()

    worker.serve(version, download, prepare)


if __name__ == "__main__":
    main(sys.argv[1])
