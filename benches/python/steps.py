"""The inputs of the suite of training steps, and PyTorch's side."""

from functools import cache
from typing import Any

import expressions
from expressions import scope

INPUTS = {
    "images": "u(64, 1, 28, 28) / 3",
    "labels": "rng.integers(0, 10, 64)",
    "first": "u(16, 1, 3, 3) / 9",
    "second": "u(32, 16, 3, 3) / 36",
    "last": "u(10, 1568) / 120",
    "weight": "u(2048, 2048)",
    "slopes": "u(2048, 2048)",
    "logits": "u(256, 32_000)",
    "words": "rng.integers(0, 32_000, 256)",
    "q": "u(2, 8, 256, 64) / 3",
}

# The keys are those of `src/expressions/steps.rs`.
WORKLOADS: expressions.Workloads = {
    "cnn_5_steps": (None, "train()"),
    "adamw_4m": (None, "optimizer().step() or 0"),
    "cross_entropy": (None, "slope(lambda x: F.cross_entropy(x, words), logits)"),
    "attention": (
        None,
        "slope(lambda q: F.scaled_dot_product_attention(q, q, q, is_causal=True).square().sum(), q)",
    ),
}


def train() -> Any:
    F = scope["F"]
    model = [scope[name].clone().requires_grad_() for name in ("first", "second", "last")]
    adam = scope["torch"].optim.AdamW(model, 1e-3, fused=True)
    for _ in range(5):
        x = F.max_pool2d(F.conv2d(scope["images"], model[0], padding=1).relu(), 2)
        x = F.max_pool2d(F.conv2d(x, model[1], padding=1).relu(), 2)
        loss = F.cross_entropy(F.linear(x.flatten(1), model[2]), scope["labels"])
        adam.zero_grad()
        loss.backward()
        adam.step()
    return loss.detach()


@cache
def optimizer() -> Any:
    scope["weight"].grad = scope["slopes"]
    return scope["torch"].optim.AdamW([scope["weight"]], 1e-3, fused=True)


def slope(loss: Any, x: Any) -> Any:
    leaf = x.detach().requires_grad_()
    return scope["torch"].autograd.grad(loss(leaf), leaf)[0]


if __name__ == "__main__":
    scope.update(train=train, optimizer=optimizer, slope=slope)
    expressions.serve(INPUTS, WORKLOADS)
