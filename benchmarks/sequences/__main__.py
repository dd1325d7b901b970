"""Prints every table of the Relation Based Patterns paper, with our figures beside its own."""

import argparse
from pathlib import Path

from benchmarks.sequences import continuations, corpora, triples
from benchmarks.sequences.runs import Runs


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sequences", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds gutenberg/news_from_nowhere.txt")
    parser.add_argument("--results", type=Path, help="keeps each finished run; those in it are not run again")
    arguments = parser.parse_args()
    characters, melodies = corpora.characters(arguments.data), corpora.melodies()
    runs = Runs(arguments.results)
    triples.table_1(runs)
    triples.third_token(runs)
    continuations.run_table(runs, continuations.MELODIES, *melodies)
    continuations.run_table(runs, continuations.CHARACTERS, *characters)
    minutes = sum(result["cpu_seconds"] for result in runs.done.values()) / 60
    print(f"\n{len(runs.done)} trainings took {minutes:.1f} minutes of one core.")


if __name__ == "__main__":
    main()
