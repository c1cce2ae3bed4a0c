"""The JSON suite in Python, which `src/json.rs` starts."""

import json
from pathlib import Path

import numpy as np
import worker
from numpy.typing import NDArray


def prepare(path: str, dtype: str) -> float:
    """Makes reading this text the call to time, and returns the sum of its magnitudes."""
    text = Path(path).read_text(encoding="utf-8")

    def read() -> NDArray[np.generic]:
        return np.array(json.loads(text), dtype=dtype)

    worker.calls["read"] = read
    return float(np.abs(read().astype(np.float64)).sum())


if __name__ == "__main__":
    worker.serve(np.__version__, prepare)
