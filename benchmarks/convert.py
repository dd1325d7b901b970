"""Converts the ATIS regexes, and compares each pattern with Python's re.search on every ATIS sentence.

python -m benchmarks.convert DATA [--show]
"""

import argparse
import re
import time
from pathlib import Path

from benchmarks.suggest import compiled, read_examples
from rulefuse.errors import InvalidInput
from rulefuse.patterns.convert import convert_regex
from rulefuse.text.tokenizer import tokenize


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="also print each pair that disagrees")
    arguments = parser.parse_args()
    atis: Path = arguments.data / "atis"
    rows = (atis / "regexes.tsv").read_text(encoding="utf-8").splitlines()[1:]
    regexes, patterns = [], []
    started = time.process_time()
    for regex in (row.split("\t")[1] for row in rows):
        try:
            patterns.append(convert_regex(regex))
            regexes.append(re.compile(regex))
        except InvalidInput as error:
            print(f"refused {regex}: {error.message}")
    print(f"{len(patterns)} of {len(rows)} converted in {time.process_time() - started:.1f} s")

    rules = compiled("\n".join(["[converted]", *patterns]))
    texts = [example.text for name in ("train.csv", "test.csv") for example in read_examples(atis / name)]
    both = extra = missed = 0
    for text in texts:
        ours = {match.index for match in rules.scan(tokenize(text)).matches}
        theirs = {index for index, regex in enumerate(regexes) if regex.search(text)}
        both, extra, missed = (
            both + len(ours & theirs),
            extra + len(ours - theirs),
            missed + len(theirs - ours),
        )
        for index in ours ^ theirs if arguments.show else ():
            print(f"{'extra' if index in ours else 'missed'}: {patterns[index]}  <-  {text}")
    pairs = len(texts) * len(patterns)
    print(f"{1 - (extra + missed) / pairs:.3%} of {pairs:,} sentence-rule pairs agree")
    print(f"matched by both {both:,}, by the pattern only {extra:,}, by the regex only {missed:,}")


if __name__ == "__main__":
    main()
