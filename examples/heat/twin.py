"""The program of `main.rs` in NumPy. Running it writes `recorded.json`."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def simulate(n: int, steps: int) -> NDArray[np.float64]:
    x, y = np.meshgrid(np.linspace(0, 1, n), np.linspace(0, 1, n))
    heater = 0.01 * np.exp(-((x - 0.6) ** 2 + (y - 0.3) ** 2) * 80)[1:-1, 1:-1]
    u = np.zeros((n, n))
    u[:, 0] = np.sin(np.pi * y[:, 0])
    for _ in range(steps):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] += 0.2 * (around - 4 * u[1:-1, 1:-1]) + heater
        u[0, 1:-1] = u[1, 1:-1]
        u[-1, 1:-1] = u[-2, 1:-1]
    return u


def main() -> None:
    u = simulate(129, 200)
    print(f"mean {u.mean():.4f}, hottest at {[int(k) for k in np.unravel_index(u.argmax(), u.shape)]}")
    Path(__file__).with_name("recorded.json").write_text(json.dumps(u[::16, ::8].tolist()) + "\n")


if __name__ == "__main__":
    main()
