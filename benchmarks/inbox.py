"""How pure the inbox's largest topics are, when a fifth of CLINC150's intents were left out of training.

python -m benchmarks.inbox DATA [--validation] [--seed N]
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from benchmarks.accuracy_data import read_examples, trained
from rulefuse.data.example import Example
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.inbox import Unlabelled, review

LARGEST = 10


def measure(name: str, classifier: Classifier, traffic: list[Example]) -> None:
    """Purity is the share of the topics' messages that have their topic's commonest intent."""
    started = time.process_time()
    found = review(classifier, [Unlabelled(i, example.text, 1) for i, example in enumerate(traffic)])
    seconds = time.process_time() - started
    sizes, pure, intents = [], [], set()
    for topic in found.topics[:LARGEST]:
        # Messages that are out of scope share no intent, even with each other.
        [(intent, n)] = Counter(traffic[m.id].intent or m.id for m in topic.messages).most_common(1)
        sizes.append(len(topic.messages))
        pure.append(n)
        intents.add(intent)
    names = ", ".join(topic.name for topic in found.topics[:LARGEST])
    figures = f"{sum(pure) / sum(sizes):.1%} | {sum(sizes)} | {len(intents - classifier.intents)}"
    print(f"| {name} | {len(traffic):,} | {figures} | {seconds:.1f} | {names} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validation", action="store_true", help="score on validation data, for tuning")
    parser.add_argument("--seed", type=int, default=1, help="chooses the intents left out; 0 was tuned on")
    arguments = parser.parse_args()
    folder, split = arguments.data / "clinc150", "val" if arguments.validation else "test"
    examples = read_examples(folder / "train_10.csv")
    intents = sorted({example.intent for example in examples if example.intent})
    taught = frozenset(intents) - set(random.Random(arguments.seed).sample(intents, len(intents) // 5))
    traffic = read_examples(folder / f"{split}.csv") + read_examples(folder / f"oos_{split}.csv")
    rules = compile_rules(Source(), {}, "en")
    model = trained([e for e in examples if e.intent in taught], [], rules, "default", arguments.seed, 1)
    print("| Model | Messages | Purity | In the topics | New intents found | CPU seconds | Names |")
    print("|---|---|---|---|---|---|---|")
    measure("default", Classifier(rules, model, taught), traffic)
    measure("none", Classifier(rules, None, taught), [e for e in traffic if e.intent not in taught])


if __name__ == "__main__":
    main()
