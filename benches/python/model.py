"""The model suite in PyTorch or ONNX Runtime. `src/model` starts it with the name of the library."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import huggingface_hub
import numpy as np
import worker
from numpy.typing import NDArray

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"

Integers = NDArray[np.int64]
Embed = Callable[[Integers, Integers], Any]
"""Takes token ids and the attention mask."""


def load_torch() -> tuple[str, Embed]:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(MODEL, add_pooling_layer=False)

    def embed(ids: Integers, mask: Integers) -> Any:
        with torch.inference_mode():
            real = torch.from_numpy(mask)
            hidden = model(torch.from_numpy(ids), real).last_hidden_state
            return torch.nn.functional.normalize((hidden * real.unsqueeze(2)).sum(1))

    return f"{torch.__version__}, with transformers {transformers.__version__}", embed


def load_onnx() -> tuple[str, Embed]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    path = huggingface_hub.hf_hub_download(ONNX_MODEL, "onnx/model.onnx")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def embed(ids: Integers, mask: Integers) -> Any:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        (hidden,) = session.run(["last_hidden_state"], inputs)
        total = (mask[:, None, :].astype(np.float32) @ hidden)[:, 0]
        return total / np.linalg.norm(total, axis=1, keepdims=True)

    return onnxruntime.__version__, embed


def download() -> str:
    """Returns the path of the weights that the Rust libraries load."""
    return str(huggingface_hub.hf_hub_download(MODEL, "model.safetensors"))


def main(library: str) -> None:
    if library == "huggingface_hub":
        worker.serve(huggingface_hub.__version__, download)
        return
    version, embed = {"torch": load_torch, "onnxruntime": load_onnx}[library]()

    def prepare(dims: list[int], ids: list[int], mask: list[bool]) -> object:
        """Readies the call `embed`, and returns its result, flat."""
        arrays = [np.array(values, np.int64).reshape(dims) for values in (ids, mask)]
        worker.calls["embed"] = call = partial(embed, *arrays)
        return call().flatten().tolist()

    worker.serve(version, prepare)


if __name__ == "__main__":
    main(sys.argv[1])
