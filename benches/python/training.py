"""The training suite in PyTorch. `src/training` starts it."""

from typing import Any

import safetensors.torch
import torch
import torch.nn.functional as F
import worker
from model import MODEL


def small(file: str, rate: float, steps: int) -> list[float]:
    """Readies the call `small`, and returns the losses of its first steps."""
    start = safetensors.torch.load_file(file)
    names = ["hidden.weight", "hidden.bias", "output.weight", "output.bias"]
    w1, b1, w2, b2 = params = [start[f"network.{name}"].requires_grad_() for name in names]
    adam = torch.optim.Adam(params, lr=rate, fused=True)

    def step() -> float:
        adam.zero_grad()
        loss = F.cross_entropy(F.linear(F.linear(start["x"], w1, b1).relu_(), w2, b2), start["y"])
        loss.backward()
        adam.step()
        return float(loss.item())

    worker.calls["small"] = step
    return [step() for _ in range(steps)]


def minilm(dims: list[int], ids: list[int], mask: list[bool]) -> float:
    """Readies the call `minilm`, and returns the norm of its whole gradient."""
    import transformers

    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(MODEL, add_pooling_layer=False)
    tokens, real = (torch.tensor(values).long().reshape(dims) for values in (ids, mask))

    def gradient() -> Any:
        embeddings = F.normalize((model(tokens, real).last_hidden_state * real.unsqueeze(2)).sum(1))
        return torch.autograd.grad((embeddings @ embeddings.T).mean(), list(model.parameters()))

    worker.calls["minilm"] = gradient
    return float(sum(part.flatten().dot(part.flatten()) for part in gradient()) ** 0.5)


if __name__ == "__main__":
    worker.serve(torch.__version__, small, minilm)
