"""Writes `tests/data/tables/`: tables of text as NumPy's `savetxt` and Python's `csv` save them."""

import csv
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "tests/data/tables"


def main() -> None:
    floats = np.array([[0.1, -2.5e-300, np.inf], [1 / 3, np.nan, -0.0]])
    np.savetxt(FOLDER / "floats.txt", floats)
    np.savetxt(FOLDER / "header.csv", floats, delimiter=",", header="Run 7\nx,y,z", footer="end")
    np.savetxt(FOLDER / "aligned.txt", floats, fmt="%26.17g", header="x y z", newline="\r\n")
    np.savetxt(FOLDER / "integers.txt", np.array([-3, 0, 10**18]))
    np.savetxt(FOLDER / "bools.txt", np.array([True, False]))
    np.savetxt(FOLDER / "complex.txt", np.array([[1e-5 - 2e10j, complex(-1, np.inf)]]))
    with (FOLDER / "excel.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, dialect="excel")
        writer.writerow(["x", "note", "y", "z"])
        writer.writerow([0.1, 'a "long", #1\n# note\n\nhere', -2.5e-300, "inf"])
        writer.writerow([""] * 4)
        writer.writerow([1 / 3, "Item #2", "", -0.0])


if __name__ == "__main__":
    main()
