"""Measures a running server against an empty FastAPI route. Needs Linux, two cores and wrk."""

import argparse
from contextlib import closing
from pathlib import Path

from benchmarks.speed import features, neighbours
from benchmarks.speed.rig import Rig
from benchmarks.speed.scenarios import ALL


def plot(rates, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(7, 2.4), layout="constrained")
    shares = [100 * ours / empty for ours, empty in rates.values()]
    bars = axes.barh(list(rates), shares, color="#3b6fd4")
    axes.bar_label(
        bars, [f" {s:.1f}%, {ours:,.0f}/s" for s, (ours, _) in zip(shares, rates.values(), strict=True)]
    )
    axes.set(xlabel="Requests a second, as % of an empty FastAPI route's", xlim=(0, max(shares) * 1.3))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    scenarios = {scenario.__name__: scenario for scenario in (*ALL, *neighbours.ALL, *features.ALL)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds atis/, banking77/, clinc150/, near-topic/, snips/")
    parser.add_argument("--only", nargs="+", choices=scenarios, default=scenarios)
    parser.add_argument("--work", type=Path, default=Path("build/speed"), help="keeps the trained models")
    parser.add_argument("--seconds", type=int, default=3, help="of each run of wrk")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    rates = {}
    with closing(Rig(options.work.resolve(), options.seconds, options.rounds)) as rig:
        for name in options.only:
            rates |= scenarios[name](rig, options.data) or {}
    if options.plot:
        plot(rates, options.plot)


if __name__ == "__main__":
    main()
