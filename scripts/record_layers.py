"""Trains each of PyTorch's layers for 20 steps, and records the run into tests/data/layers/.

Each case has a twin in tests/suite/layers/recorded.rs. The loss is the mean squared distance of the output from a random target.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

FILE = Path(__file__).parent.parent / "tests/data/layers/torch.safetensors"
STEPS, RATE = 20, 0.1

Forward = Callable[[Any, Tensor], Tensor]
Case = tuple[str, nn.Module, list[int], Forward]


def plain(layer: nn.Module, x: Tensor) -> Tensor:
    y: Tensor = layer(x)
    return y


def look_up(layer: nn.Module, x: Tensor) -> Tensor:
    return plain(layer, torch.tensor([[1, 0, 4], [1, 2, 4]])) * x


def self_attention(layer: nn.Module, x: Tensor) -> Tensor:
    y: Tensor = layer(x, x, x, attn_mask=torch.ones(4, 4, dtype=torch.bool).triu(1))[0]
    return y


def cross_attention(layer: nn.Module, x: Tensor) -> Tensor:
    padding = torch.tensor([[False, False, False, False], [False, False, True, True]])
    y: Tensor = layer(x[:, :3], x, x, key_padding_mask=padding)[0]
    return y


def separate_attention(layer: nn.Module, x: Tensor) -> Tensor:
    y: Tensor = layer(x[:, :3], x, x.square(), attn_mask=x[0, :3, :4])[0]
    return y


def recur(layer: nn.Module, x: Tensor) -> Tensor:
    """Goes over the sequence, and again from the state that this leaves, so that gradients pass through the states."""
    y, state = layer(x, layer(x)[1])
    return torch.cat([part.flatten() for part in (y, *(state if isinstance(state, tuple) else [state]))])


def cases() -> Iterator[Case]:
    yield "linear", nn.Linear(5, 3), [2, 4, 5], plain
    yield "linear_unbiased", nn.Linear(5, 3, bias=False), [5], plain
    yield "embedding", nn.Embedding(5, 4), [2, 3, 4], look_up
    yield "embedding_padded", nn.Embedding(5, 4, padding_idx=1), [2, 3, 4], look_up
    yield "conv1d", nn.Conv1d(3, 4, 3, dilation=2, bias=False), [2, 3, 9], plain
    yield "conv2d", nn.Conv2d(3, 4, (3, 2), stride=2, padding=1), [2, 3, 6, 5], plain
    yield "conv2d_grouped", nn.Conv2d(4, 6, 3, groups=2), [2, 4, 5, 5], plain
    yield "layer_norm", nn.LayerNorm(6), [2, 3, 6], plain
    yield "layer_norm_unbiased", nn.LayerNorm(6, eps=0.1, bias=False), [3, 6], plain
    yield "rms_norm", nn.RMSNorm(6), [2, 3, 6], plain
    yield "group_norm", nn.GroupNorm(2, 6), [2, 6, 3], plain
    yield "batch_norm1d", nn.BatchNorm1d(3, eps=0.1, momentum=0.3), [5, 3], plain
    yield "batch_norm2d", nn.BatchNorm2d(3), [2, 3, 4, 2], plain
    yield "batch_norm3d", nn.BatchNorm3d(3), [2, 3, 2, 2, 2], plain
    yield "self_attention", nn.MultiheadAttention(6, 2, batch_first=True), [2, 4, 6], self_attention
    yield "cross_attention", nn.MultiheadAttention(6, 3, batch_first=True), [2, 4, 6], cross_attention
    unbiased = nn.MultiheadAttention(6, 2, bias=False, batch_first=True)
    yield "separate_attention", unbiased, [2, 4, 6], separate_attention
    for name, kind in (("lstm", nn.LSTM), ("gru", nn.GRU)):
        yield name, kind(3, 18, batch_first=True), [2, 3, 3], recur
        yield f"{name}_deep", kind(3, 4, 2, batch_first=True, bidirectional=True), [3, 2, 3], recur
        yield f"{name}_unbiased", kind(3, 4, 2, bias=False, batch_first=True), [1, 2, 3], recur


def state_of(layer: nn.Module, prefix: str) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": value.clone() for name, value in layer.state_dict().items()}


def record(layer: nn.Module, shape: list[int], forward: Forward) -> dict[str, Tensor]:
    with torch.no_grad():
        # Ones and zeros would hide a weight or a bias that is never applied.
        for parameter in layer.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    x = torch.randn(shape) + 0.5
    recorded = state_of(layer, "start") | {"x": x}
    optimizer, losses = torch.optim.SGD(layer.parameters(), RATE), []
    for step in range(STEPS):
        y = forward(layer, x)
        if step == 0:
            recorded |= {"first": y.detach(), "target": torch.randn(y.shape)}
        loss = (y - recorded["target"]).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.detach())
    last = forward(layer.eval(), x).detach()
    return recorded | state_of(layer, "end") | {"losses": torch.stack(losses), "last": last}


def main() -> None:
    torch.manual_seed(0)
    runs = {name: record(layer, shape, forward) for name, layer, shape, forward in cases()}
    save_file({f"{name}.{key}": x.contiguous() for name, run in runs.items() for key, x in run.items()}, FILE)


if __name__ == "__main__":
    main()
