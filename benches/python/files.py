"""`np.load` and `np.loadtxt`, for `src/files.rs`."""

import numpy as np
import worker


def prepare(path: str) -> float:
    """Makes the load ready to be timed, and returns the sum of the last row."""
    worker.calls["load"] = lambda: np.load(path)
    return float(np.load(path)[-1].sum(dtype=np.float64))


def prepare_table(path: str) -> float:
    """Makes the reading of a CSV file ready to be timed, and returns its last number."""
    worker.calls["loadtxt"] = lambda: np.loadtxt(path, delimiter=",")
    return float(np.loadtxt(path, delimiter=",")[-1, -1])


if __name__ == "__main__":
    worker.serve(np.__version__, prepare, prepare_table)
