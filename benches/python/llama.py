"""SmolLM2 in transformers, for `src/llama`."""

from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
import tokenizers
import torch
import transformers
import worker

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download() -> str:
    """Returns the model's folder."""
    return str(huggingface_hub.snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))


def tokenize(file: str) -> object:
    """Follows `tokenizer.json` as llama.cpp does. `AutoTokenizer` splits the text in another way."""
    tokenizer = tokenizers.Tokenizer.from_file(str(Path(download()) / "tokenizer.json"))
    return tokenizer.encode(Path(file).read_text()).ids


def last_logits(model: Any, ids: list[int]) -> Any:
    with torch.inference_mode():
        return model(torch.tensor([ids]), logits_to_keep=1).logits


def prepare(ids: list[int]) -> object:
    """Readies the call `prompt`, in `f32`, and returns its result."""
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    worker.calls["prompt"] = call = partial(last_logits, model, ids)
    return call().flatten().tolist()


if __name__ == "__main__":
    transformers.logging.disable_progress_bar()
    worker.serve(
        f"{torch.__version__}, with transformers {transformers.__version__}", download, tokenize, prepare
    )
