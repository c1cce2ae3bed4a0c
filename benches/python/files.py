"""`np.load`, for `src/files.rs`."""

import numpy as np
import worker


def prepare(path: str) -> float:
    """Makes the load ready to be timed, and returns the sum of the last row."""
    worker.calls["load"] = lambda: np.load(path)
    return float(np.load(path)[-1].sum(dtype=np.float64))


if __name__ == "__main__":
    worker.serve(np.__version__, prepare)
