"""The examples' twins in NumPy."""

import runpy
from pathlib import Path

import expressions

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# The keys are those of `src/expressions/ports.rs`.
WORKLOADS: expressions.Workloads = {
    "heat": ("simulate(sizes[0], 200)", None),
    "heat_large": ("simulate(sizes[1], 20)", None),
    "arm": ("draw_circle(sizes[2])", None),
}

if __name__ == "__main__":
    for example, function in (("heat", "simulate"), ("arm", "draw_circle")):
        expressions.scope[function] = runpy.run_path(str(EXAMPLES / example / "twin.py"))[function]
    expressions.serve({"sizes": "np.array([129, 513, 24])"}, WORKLOADS)
