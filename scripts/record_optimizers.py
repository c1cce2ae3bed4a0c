"""Records 20 steps of PyTorch's optimisers into tests/data/optimizers/, a case a line.

The model is a vector and a matrix, filled by `start`, and the loss is `objective`. Each case has a twin in
tests/suite/training/recorded.rs.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, optim

FILE = Path(__file__).parent.parent / "tests/data/optimizers/torch.jsonl"
STEPS = 20


@dataclass
class Case:
    optimizer: Callable[[list[Tensor]], Any]
    schedule: Callable[[Any], Any] | None = None
    max_norm: float | None = None
    frozen_steps: int = 0
    """The vector has no gradient for this many steps."""
    is_complex: bool = False


CASES = {
    "sgd": Case(lambda p: optim.SGD(p, 0.1)),
    "sgd_momentum": Case(lambda p: optim.SGD(p, 0.05, momentum=0.9)),
    "sgd_nesterov": Case(lambda p: optim.SGD(p, 0.05, momentum=0.8, nesterov=True, weight_decay=0.1)),
    "adam": Case(lambda p: optim.Adam(p, 0.05)),
    "adam_settings": Case(lambda p: optim.Adam(p, 0.05, betas=(0.5, 0.9), eps=0.01, weight_decay=0.2)),
    "adamw": Case(lambda p: optim.AdamW(p, 0.05)),
    "adamw_spared": Case(
        lambda p: optim.AdamW(
            [{"params": p[:1], "weight_decay": 0.0}, {"params": p[1:]}], 0.05, weight_decay=0.5
        )
    ),
    "adamw_thawed": Case(lambda p: optim.AdamW(p, 0.05, weight_decay=0.5), frozen_steps=7),
    "clipped": Case(lambda p: optim.SGD(p, 0.2), max_norm=2.0),
    "cosine": Case(
        lambda p: optim.SGD(p, 0.1), lambda o: optim.lr_scheduler.CosineAnnealingLR(o, STEPS, 0.02)
    ),
    "cosine_warmup": Case(
        lambda p: optim.AdamW(p, 0.1), lambda o: transformers.get_cosine_schedule_with_warmup(o, 5, STEPS)
    ),
    "linear_warmup": Case(
        lambda p: optim.SGD(p, 0.1), lambda o: transformers.get_linear_schedule_with_warmup(o, 3, 15)
    ),
    "constant_warmup": Case(
        lambda p: optim.SGD(p, 0.1), lambda o: transformers.get_constant_schedule_with_warmup(o, 4)
    ),
    "complex_adamw": Case(lambda p: optim.AdamW(p, 0.05), max_norm=2.0, is_complex=True),
    "complex_sgd": Case(lambda p: optim.SGD(p, 0.05, momentum=0.9), is_complex=True),
}


def start(shape: tuple[int, ...], is_complex: bool) -> Tensor:
    positions = torch.arange(torch.Size(shape).numel(), dtype=torch.float64).reshape(shape)
    real = (positions * 0.7 + 0.3).sin()
    return (torch.complex(real, (positions * 0.4 + 0.1).cos()) if is_complex else real).requires_grad_()


def objective(vector: Tensor, matrix: Tensor) -> Tensor:
    return (vector - 0.25).abs().pow(4).sum() + (matrix @ matrix.T - 0.5).abs().square().mean()


def record(name: str, case: Case) -> dict[str, object]:
    model = [start(shape, case.is_complex) for shape in [(19,), (3, 2)]]
    optimizer = case.optimizer(model)
    schedule = case.schedule(optimizer) if case.schedule else None
    losses = []
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = objective(*model)
        torch.autograd.backward(loss)
        if step < case.frozen_steps:
            model[0].grad = None
        if case.max_norm:
            torch.nn.utils.clip_grad_norm_(model, case.max_norm)
        optimizer.step()
        if schedule:
            schedule.step()
        losses.append(loss.item())
    weights = torch.cat([part.detach().flatten() for part in model]).to(torch.complex128)
    return {"id": name, "losses": losses, "re": weights.real.tolist(), "im": weights.imag.tolist()}


if __name__ == "__main__":
    FILE.write_text("".join(json.dumps(record(*item)) + "\n" for item in CASES.items()))
