"""Simulates the systems of examples/kalman, filters them in NumPy, and writes examples/kalman/recorded.json.

The Jacobians here are formulas, so they check those that the example gets from the gradient backend.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Gives a value and its Jacobian.
Model = Callable[[Array], tuple[Array, Array]]

STEP, STEPS = 0.1, 60


def drive(car: Array) -> tuple[Array, Array]:
    cos, sin, speed, turn = np.cos(car[2]), np.sin(car[2]), car[3], car[4]
    slopes = np.zeros((5, 5))
    slopes[:3, 2:] = [[-speed * sin, cos, 0], [speed * cos, sin, 0], [0, 0, 1]]
    return car + STEP * np.array([speed * cos, speed * sin, turn, 0, 0]), np.eye(5) + STEP * slopes


def radar(car: Array) -> tuple[Array, Array]:
    x, y = car[:2]
    r = np.hypot(x, y)
    return np.array([r, np.arctan2(y, x)]), np.array(
        [[x / r, y / r, 0, 0, 0], [-y / r**2, x / r**2, 0, 0, 0]]
    )


def beacons(car: Array) -> tuple[Array, Array]:
    offsets = car[:2] - np.array([[0, 30], [40, 0], [40, 30]])
    distances = np.linalg.norm(offsets, axis=1)
    return distances, np.hstack([offsets / distances[:, None], np.zeros((3, 3))])


def swing(pendulum: Array) -> tuple[Array, Array]:
    rate, slope = pendulum[1] - 9.81 * STEP * np.sin(pendulum[0]), -9.81 * STEP * np.cos(pendulum[0])
    return np.array([pendulum[0] + STEP * rate, rate]), np.array([[1 + STEP * slope, STEP], [slope, 1]])


def camera(pendulum: Array) -> tuple[Array, Array]:
    return np.sin(pendulum[:1]), np.array([[np.cos(pendulum[0]), 0]])


def track(
    name: str,
    start: list[float],
    guess: list[float],
    motion: Model,
    drift: list[float],
    sensors: dict[Model, list[float]],
) -> dict[str, Array]:
    """`drift` and the sensors' values are the variances of their noise."""
    rng, truth, x, p = np.random.default_rng(0), np.array(start), np.array(guess), np.eye(len(guess))
    measured: dict[str, list[Array]] = {sensor.__name__: [] for sensor in sensors}
    for _ in range(STEPS):
        truth = rng.normal(motion(truth)[0], np.sqrt(drift))
        x, f = motion(x)
        p = f @ p @ f.T + np.diag(drift)
        for sensor, variances in sensors.items():
            z = np.round(rng.normal(sensor(truth)[0], np.sqrt(variances)), 3)
            measured[sensor.__name__].append(z)
            expected, h = sensor(x)
            gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + np.diag(variances))
            x, p = x + gain @ (z - expected), p - gain @ h @ p
    results = {f"{name}.truth": truth, f"{name}.state": x, f"{name}.covariance": p}
    return {key: np.array(rows) for key, rows in measured.items()} | results


def main() -> None:
    sensors: dict[Model, list[float]] = {radar: [0.09, 4e-4], beacons: [0.25] * 3}
    arrays = track(
        "car", [10.5, 4.5, 0.3, 3, 0.2], [10, 5, 0, 2, 0], drive, [1e-4, 1e-4, 1e-5, 1e-3, 1e-4], sensors
    )
    arrays |= track("pendulum", [0.8, 0], [0.5, 0], swing, [1e-6, 1e-4], {camera: [0.0025]})
    lines = [f'"{key}": {json.dumps(array.tolist())}' for key, array in arrays.items()]
    (Path(__file__).parent.parent / "examples/kalman/recorded.json").write_text(
        "{\n" + ",\n".join(lines) + "\n}\n"
    )


if __name__ == "__main__":
    main()
