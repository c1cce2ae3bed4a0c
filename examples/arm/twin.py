"""The program of `main.rs` in NumPy. Running it writes `recorded.json`."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LINKS = [(0.09, 0, 90), (0, -0.425, 0), (0, -0.39, 0), (0.11, 0, 90), (0.095, 0, -90), (0.08, 0, 0)]


def frames(angles: Array) -> list[Array]:
    poses = [np.eye(4)]
    for angle, (d, a, twist) in zip(angles, LINKS, strict=True):
        s, c, st, ct = np.sin(angle), np.cos(angle), np.sin(np.radians(twist)), np.cos(np.radians(twist))
        link = np.array(
            [[c, -s * ct, s * st, a * c], [s, c * ct, -c * st, a * s], [0, st, ct, d], [0, 0, 0, 1]]
        )
        poses.append(poses[-1] @ link)
    return poses


def reach(goal: Array, angles: Array) -> Array:
    for _ in range(100):
        *joints, hand = frames(angles)
        turn = 0.5 * np.cross(hand[:3, :3].T, goal[:3, :3].T).sum(0)
        error = np.concatenate([goal[:3, 3] - hand[:3, 3], turn])
        if np.linalg.norm(error) < 1e-12:
            return angles
        j = np.zeros((6, 6))
        for k, joint in enumerate(joints):
            j[:, k] = np.concatenate([np.cross(joint[:3, 2], hand[:3, 3] - joint[:3, 3]), joint[:3, 2]])
        angles = angles + np.linalg.solve(j.T @ j + 1e-4 * np.eye(6), j.T @ error).clip(-0.3, 0.3)
    raise ValueError("the goal is out of reach")


def draw_circle(points: int) -> Array:
    angles = np.array([0, -1.2, 1.5, -1.8, -1.5, 0.3])
    start, path = frames(angles)[-1], np.zeros((points, 6))
    for k, t in enumerate(np.linspace(0, 2 * np.pi, points, endpoint=False)):
        goal = start.copy()
        goal[:3, 3] += [0.1 * np.cos(t), 0.1 * np.sin(t), 0]
        path[k] = angles = reach(goal, angles)
    return path


def main() -> None:
    path = draw_circle(24)
    print("each joint's range, in degrees:", np.degrees(path.max(0) - path.min(0)).round(1))
    Path(__file__).with_name("recorded.json").write_text(json.dumps(path.tolist()) + "\n")


if __name__ == "__main__":
    main()
