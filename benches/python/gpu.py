"""The workloads of `src/gpu.rs` in PyTorch on CUDA, in true `f32`."""

from collections.abc import Callable

import torch
import worker
from torch.nn import functional


def rand(*shape: int) -> torch.Tensor:
    return torch.rand(shape, device="cuda") * 6 - 3


def repeated(work: Callable[[], object], calls: int) -> Callable[[], None]:
    def sample() -> None:
        for _ in range(calls):
            work()
        torch.cuda.synchronize()

    return sample


def prepare(side: int, calls: int) -> str | None:
    """Makes each workload ready to be timed, and returns the card's name, if there is one."""
    if not torch.cuda.is_available():
        return None
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b, c, small = rand(side * side), rand(side * side), rand(side * side), rand(1024)
    m, n, row, quarter = rand(side, side), rand(side, side), rand(side), rand(side // 4, side // 4)
    workloads: dict[str, Callable[[], object]] = {
        "copy_16m": a.clone,
        "add_1k": lambda: small + small,
        "add_16m": lambda: a + b,
        "exp_16m": a.exp,
        "chain_16m": lambda: torch.tanh(a * b + c) * 0.5,
        "sum_16m": a.sum,
        "transpose_4k": lambda: m.T.contiguous(),
        "softmax_4k": lambda: m.softmax(-1),
        "layernorm_4k": lambda: functional.layer_norm(m, (side,), row, row),
        "matmul_1024": lambda: quarter @ quarter,
        "matmul_4096": lambda: m @ n,
    }
    worker.calls.update({name: repeated(work, calls) for name, work in workloads.items()})
    return str(torch.cuda.get_device_name())


if __name__ == "__main__":
    worker.serve(torch.__version__, prepare)
