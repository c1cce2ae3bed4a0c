"""The Python end of `src/python.rs`: answers requests, one line of JSON each, until its input ends."""

import json
import sys
import time
import timeit
from collections.abc import Callable

SAMPLE_SECONDS = 1e-4  # As in `src/timing.rs`.

calls: dict[str, Callable[[], object]] = {}
"""What can be timed, by name. A suite fills it."""


def turn(name: str, seconds: float) -> float:
    """Repeats a call for about `seconds`, and returns its best time."""
    timer, end = timeit.Timer(calls[name]), time.perf_counter() + seconds
    batch, best = 1, timer.timeit(1)
    while time.perf_counter() < end:
        batch = max(1, min(2 * batch, int(SAMPLE_SECONDS / max(best, 1e-10))))
        best = min(best, timer.timeit(batch) / batch)
    return best


def serve(version: str, *functions: Callable[..., object]) -> None:
    """Announces the library's `version`, then runs `functions` and `turn` as they are asked for."""
    known = {function.__name__: function for function in (turn, *functions)}
    replies, sys.stdout = sys.stdout, sys.stderr  # What a library prints must not pass for a reply.
    bytearray(31 << 20)  # See `warm_allocator` in `src/memory.rs`.
    print(json.dumps(version), file=replies, flush=True)
    for line in sys.stdin:
        function, arguments = json.loads(line)
        print(json.dumps(known[function](**arguments)), file=replies, flush=True)
