"""Checks that NumPy and safetensors read what tenshape writes.

`cargo test --all-features --test suite opens` writes the files. Give their folder, `target/tmp/written`.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

DTYPES = {
    "bool": "?",
    **{f"{kind}{bits}": f"<{kind}{bits // 8}" for kind in "iu" for bits in (8, 16, 32, 64)},
    **{name: f"<{name[0]}{int(name[1:]) // 8}" for name in ("f16", "f32", "f64", "c64", "c128")},
}


def samples(*without: str) -> Arrays:
    """What `tests/suite/files/written.rs` saves. NumPy has no `bf16`, so those are `float32` here."""
    numbers = np.arange(24).reshape(2, 3, 4) * 5
    bases: Arrays = {name: numbers.astype(code) for name, code in {**DTYPES, "bf16": "<f4"}.items()}
    bases["string"] = np.char.add("é😀", numbers.astype(str))
    return {
        f"{dtype}.{name}": view
        for dtype, x in bases.items()
        if dtype not in without
        for name, view in {
            "plain": x,
            "transposed": x.swapaxes(1, 2),
            "stepped": x[::-1, :, 1::2],
            "broadcast": np.broadcast_to(x[:, 1:2], (2, 2, 4)),
            "scalar": x[0, 1, 3, ...],
            "empty": x[:, :0],
        }.items()
    }


def compare(what: str, actual: Arrays, expected: Arrays) -> None:
    np.testing.assert_equal(sorted(actual), sorted(expected))
    for name, wanted in expected.items():
        # Strings of any width are one dtype.
        same_width = wanted.astype(actual[name].dtype) if wanted.dtype.kind == "U" else wanted
        np.testing.assert_array_equal(actual[name], same_width, f"{what}: {name}", strict=True)
        np.testing.assert_equal(actual[name].tolist(), wanted.tolist(), f"{what}: {name}")
    print(f"{what}: {len(expected)} arrays match")


def read_safetensors(path: Path) -> Arrays:
    arrays: Arrays = {}
    with safetensors.safe_open(path, "numpy") as file:
        np.testing.assert_equal(file.metadata(), {"note": '"é"\n'})
        for name, raw in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
            if raw["dtype"] == "BF16":
                upper_halves = np.frombuffer(raw["data"], "<u2").astype("<u4")
                arrays[name] = (upper_halves << 16).view("<f4").reshape(raw["shape"])
            else:
                arrays[name] = file.get_tensor(name)
    return arrays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder

    transposed = {name: x for name, x in samples("bf16").items() if name.endswith("transposed")}
    compare(".npy", {name: np.load(folder / f"{name}.npy") for name in transposed}, transposed)
    for file in ("stored.npz", "compressed.npz"):
        with np.load(folder / file) as archive:
            compare(file, dict(archive), samples("bf16"))
    compare("safetensors", read_safetensors(folder / "samples.safetensors"), samples("c128", "string"))

    # As `tests/suite/tables.rs` saves them.
    tables: Arrays = {
        "floats": np.loadtxt(folder / "table.csv", delimiter=",", skiprows=1),
        "complex": np.loadtxt(folder / "complex.txt", dtype=complex),
    }
    floats = np.array([[0.1, -2.5e-300, np.inf], [1 / 3, np.nan, -0.0]])
    compare("text", tables, {"floats": floats, "complex": np.array([0.1 - 2e30j, -1.5])})


if __name__ == "__main__":
    main()
