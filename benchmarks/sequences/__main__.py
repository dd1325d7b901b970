"""Prints every table of the Relation Based Patterns paper, with our figures beside its own."""

import argparse
from pathlib import Path

from benchmarks.accuracy_data import Results
from benchmarks.sequences import continuations, corpora, triples


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sequences", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds gutenberg/news_from_nowhere.txt")
    parser.add_argument("--results", type=Path, default=Path("build/sequences.jsonl"))
    arguments = parser.parse_args()
    characters, melodies = corpora.characters(arguments.data), corpora.melodies()
    results = Results(arguments.results)
    triples.table_1(results)
    triples.third_token(results)
    continuations.run_table(results, continuations.MELODIES, *melodies)
    continuations.run_table(results, continuations.CHARACTERS, *characters)


if __name__ == "__main__":
    main()
