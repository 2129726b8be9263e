"""Runs Linear Lab and its peers side by side, checks that the answers agree, and prints a table of ratios.

`python -m benchmarks` runs everything; `python -m benchmarks logistic` runs the cases with that word in their title.
"""

import gc
import sys
import time
import tracemalloc
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.cases import CASES, Case
from benchmarks.peers import Contender

_ROUNDS = 3
_SECONDS_A_ROUND = 0.8
_TOO_LONG_TO_REPEAT = 10


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: np.ndarray


def raced(contenders: dict[str, Contender], data: Any) -> dict[str, Timing]:
    """Each contender's best time. They take turns, so that a busy spell on the machine does not fall on one alone."""
    best: dict[str, Timing] = {}
    for _ in range(_ROUNDS):
        for name, contender in contenders.items():
            if name not in best:
                best[name] = timed(contender, data)
            elif best[name].seconds < _TOO_LONG_TO_REPEAT:
                best[name] = min(best[name], timed(contender, data), key=lambda timing: timing.seconds)
    return best


def timed(contender: Contender, data: Any) -> Timing:
    """The best of as many runs as fit in a round."""
    gc.collect()
    times: list[float] = []
    while sum(times) < _SECONDS_A_ROUND:
        start = time.perf_counter()
        answer = contender(data)
        times.append(time.perf_counter() - start)
    return Timing(min(times), answer)


def peak_megabytes(contender: Contender, data: Any) -> float:
    """In a run of its own, since tracing slows some libraries more than others."""
    tracemalloc.start()
    contender(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def distance(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The typical relative difference. Columns come in mixed units, so each value is held against its own size."""
    return float(np.quantile(np.abs(theirs - ours) / np.maximum(np.abs(ours), 1e-300), 0.75))


def run(case: Case) -> str:
    data = case.data()
    timings = raced({"ours": case.ours} | case.peers, data)
    ours, agreeing = timings.pop("ours"), {}
    for name, peer in timings.items():
        gap = distance(ours.answer, peer.answer)
        print(f"  {name}: {peer.seconds:.3g} s, answer within {gap:.0e}", file=sys.stderr)
        if gap <= case.tolerance:
            agreeing[name] = peer
    if not agreeing:
        raise SystemExit(f"{case.title}: no peer agrees with Linear Lab's answer.")
    name, fastest = min(agreeing.items(), key=lambda item: item[1].seconds)
    ratio = fastest.seconds / ours.seconds
    plain = next((f"{peer.seconds / ours.seconds:.1f}x" for key, peer in agreeing.items() if "statsmodels" in key), "")
    cells = [
        case.title,
        f"{ours.seconds:.3g}",
        name,
        f"{ratio:.1f}x" if ratio > 1 else f"{ratio:.2g}x",
        f"{case.bar:.2g}x" + ("" if ratio >= case.bar else ", missed"),
        plain,
        f"{peak_megabytes(case.ours, data):,.0f} / {peak_megabytes(case.peers[name], data):,.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main(words: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("| Work | Our seconds | Fastest peer | Speed-up | Bar | Against statsmodels | Peak MB, ours / peer's |")
    print("|---|--:|---|--:|--:|--:|--:|", flush=True)
    for case in CASES:
        if not words or any(word.lower() in case.title.lower() for word in words):
            print(run(case), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
