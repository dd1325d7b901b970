"""What a history is worth, what it must not change, and what it costs. docs/benchmarks.md has the figures.

    python -m benchmarks.conversations DATA --keep FOLDER [--split test] [PART]...

DATA has `conversations/`, `clinc150/` and `near-topic/`. Each encoder is trained once and kept in FOLDER, and
the priors are fitted on top. A turn's history is the bot's own answers, with their texts.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from rulefuse import Bot, Example
from rulefuse.data.artifacts import no_progress
from rulefuse.data.conversation import Utterance, in_turns
from rulefuse.data.query import Query, Turn
from rulefuse.formats.contents import Contents
from rulefuse.formats.read import read_bot
from rulefuse.inference import prior, steps
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.engine import run_all
from rulefuse.quality.evaluation import Trial, try_on
from rulefuse.sequences.prior import train_prior
from rulefuse.sequences.spec import Fusion

Talks = list[list[Utterance]]
FUSIONS: tuple[Fusion, ...] = ("late", "none")
# For the intents that no conversation holds, every conversation with one of these services is left out.
UNSEEN = ("hotels.", "events.", "buses.")
# Only a message with at least this confidence alone counts as a clear change of topic.
CLEAR_CHANGE = 0.8
TIMED = 300


@dataclass
class Bench:
    data: Path
    keep: Path
    split: str
    seeds: int

    def read(self, name: str) -> Contents:
        return read_bot((self.data / name).read_bytes(), name)

    def trained(self, name: str, contents: Contents) -> Bot:
        if not (path := self.keep / f"{name}.zip").exists():
            Bot(replace(contents, conversations={})).train(threads=1).save(path)
        return Bot.load(path)

    @cached_property
    def train(self) -> Contents:
        return self.read("conversations/train.jsonl")

    @cached_property
    def turns(self) -> list[Example]:
        read = self.read(f"conversations/{self.split}.jsonl")
        return in_turns(read.examples, read.conversations)

    @cached_property
    def bot(self) -> Bot:
        return self.trained("full", self.train)

    @cached_property
    def full(self) -> Classifier:
        return with_prior(self.bot, list(self.train.conversations.values()))

    @cached_property
    def replayed(self) -> list[Trial]:
        return try_on(self.full, self.turns, with_curve=False)

    @cached_property
    def histories(self) -> list[list[Turn]]:
        """Each turn's, as the bot with the prior answered."""
        so_far: dict[str | None, list[Turn]] = {}
        found = []
        for trial in self.replayed:
            found.append(earlier := so_far.get(trial.example.conversation, []))
            so_far[trial.example.conversation] = [*earlier, Turn(trial.answer.intent, trial.example.text)]
        return found


def with_prior(bot: Bot, talks: Talks, fusion: Fusion = "late", seed: int = 0) -> Classifier:
    """Without a prior if there are no talks. Classifiers of one bot encode each text only once."""
    assert bot.classifier.model
    classifier = bot.classifier.with_model(model := bot.classifier.model.remembering())
    if talks:
        fitted = train_prior(
            talks, classifier, bot.examples, seed=seed, threads=1, progress=no_progress, fusion=fusion
        )
        model.prior = prior.Prior.load(fitted.files, model.labels)
    return classifier


def forget(classifier: Classifier) -> None:
    assert classifier.model and classifier.model.prior
    classifier.model.prior.factors.cache_clear()  # type: ignore[attr-defined]


def accuracy(trials: Iterable[Trial]) -> str:
    pairs = [(t.example.intent, t.answer.intent, t.answer.ranking[:1]) for t in trials]
    served = fmean(label == answer for label, answer, _ in pairs)
    first = fmean(label == best[0].intent if best else label is None for label, _, best in pairs)
    wrong = fmean(answer not in (label, None) for label, answer, _ in pairs)
    return f"served {100 * served:.1f}, first-ranked {100 * first:.1f}, wrong answers {100 * wrong:.1f}"


def show(title: str, bot: Classifier, turns: Sequence[Example], only: tuple[str, ...] = ("",)) -> None:
    trials = try_on(bot, turns, with_curve=False)
    print(f"{title}: {accuracy(t for t in trials if (t.example.intent or '').startswith(only))}", flush=True)


def alone(turns: Iterable[Example]) -> list[Example]:
    return [replace(turn, conversation=None) for turn in turns]


def answers(bot: Classifier, texts: Sequence[str], histories: Sequence[list[Turn]]) -> list[str | None]:
    plans = (bot.plan(text, Query(history=h)) for text, h in zip(texts, histories, strict=False))
    return [answer.intent for answer in run_all(plans)]


def labelled(bench: Bench) -> None:
    bot = with_prior(bench.bot, [])
    show("no history", bot, alone(bench.turns))
    show("a history, and no prior", bot, bench.turns)
    print(f"the prior from 200 labelled conversations: {accuracy(bench.replayed)}")


def unlabelled(bench: Bench) -> None:
    traffic = bench.read("conversations/traffic.jsonl").conversations.values()
    talks = [[Utterance(turn.text, None, labelled=False) for turn in turns] for turns in traffic]
    # The file has its ten examples an intent first.
    written = bench.train.examples[: -sum(map(len, bench.train.conversations.values()))]
    bot = bench.trained("unlabelled", Contents(examples=written))
    show("ten examples, no history", with_prior(bot, []), alone(bench.turns))
    for seed in range(bench.seeds):
        show(
            f"the prior from {len(talks)} unlabelled conversations",
            with_prior(bot, talks, seed=seed),
            bench.turns,
        )


def fusions(bench: Bench) -> None:
    """RBP's late fusion against the plain network."""
    bot, talks = bench.bot, list(bench.train.conversations.values())
    others = [turns for turns in talks if not any((turn.intent or "").startswith(UNSEEN) for turn in turns)]
    names = {turn.conversation for turn in bench.turns if (turn.intent or "").startswith(UNSEEN)}
    about_them = [turn for turn in bench.turns if turn.conversation in names]
    show("unseen intents, no history", with_prior(bot, []), alone(about_them), UNSEEN)
    for fusion in FUSIONS:
        for seed in range(bench.seeds):
            show(f"fusion {fusion}", with_prior(bot, talks, fusion, seed), bench.turns)
            show(
                f"fusion {fusion}, unseen intents", with_prior(bot, others, fusion, seed), about_them, UNSEEN
            )


def safety(bench: Bench) -> None:
    """Messages that have nothing to do with their history, which is drawn from another conversation."""
    bot, histories = bench.full, random.Random(0).sample(bench.histories, len(bench.histories))
    strange = [example.text for example in bench.read(f"clinc150/oos_{bench.split}.csv").examples]
    pairs = list(zip(bot.classify(strange), answers(bot, strange, histories), strict=True))
    print(
        f"of {len(pairs)} out-of-scope messages, answered alone {sum(bool(a.intent) for a, _ in pairs)}, "
        f"with a history {sum(bool(b) for _, b in pairs)}, "
        f"only with it {sum(bool(b and not a.intent) for a, b in pairs)}"
    )
    requests = [t for t in bench.turns if "." in (t.intent or "") and not (t.intent or "").endswith(".ask")]
    found = zip(requests, bot.classify([turn.text for turn in requests]), strict=True)
    clear = [turn for turn, a in found if a.intent == turn.intent and a.confidence >= CLEAR_CHANGE]
    after = answers(bot, [turn.text for turn in clear], histories)
    lost = sum(turn.intent != intent for turn, intent in zip(clear, after, strict=True))
    print(f"of {len(clear)} clear changes of topic, overruled {lost}", flush=True)


def anaphora(bench: Bench) -> None:
    """Real messages, each after an example of a random intent, which it has nothing to do with."""
    for name in "banking50", "clinc_banking":
        bot, rng = bench.trained(name, bench.read(f"near-topic/{name}_train.jsonl")), random.Random(0)
        messages = bench.read(f"near-topic/{name}_{bench.split}.jsonl").examples
        messages += [replace(e, intent=None) for e in bench.read(f"clinc150/oos_{bench.split}.csv").examples]
        texts = [message.text for message in messages]
        histories = [[Turn(e.intent, e.text)] for e in rng.choices(bot.examples, k=len(texts))]
        rows = list(
            zip(messages, bot.classify(texts), answers(bot.classifier, texts, histories), strict=True)
        )
        right = [after == m.intent for m, before, after in rows if m.intent and before.intent == m.intent]
        refused = [after is None for m, before, after in rows if m.intent is None is before.intent]
        print(
            f"{name}: of {len(right)} right answers, changed {right.count(False)}; "
            f"of {len(refused)} right refusals, answered {refused.count(False)}",
            flush=True,
        )


def speed(bench: Bench) -> None:
    """CPU time a message, each alone, with no history met before. A message counts with its best of three."""
    assert bench.bot.classifier.model and bench.full.model
    bench.bot.classifier.model.prior = bench.full.model.prior
    texts = [turn.text for turn in bench.turns[:TIMED]]
    cases: dict[str, list[object]] = {
        "no history": [None] * len(texts),
        "intents": [[turn.intent for turn in history] for history in bench.histories],
        "texts too": [[{"text": t.text, "intent": t.intent} for t in history] for history in bench.histories],
    }
    spent = np.zeros((3, len(texts), len(cases)))
    for run, row, (column, histories) in product(range(3), range(len(texts)), enumerate(cases.values())):
        forget(bench.full)
        start = time.process_time()
        bench.bot.classify(texts[row], history=histories[row])
        spent[run, row, column] = 1000 * (time.process_time() - start)
    print(", ".join(f"{name} {ms:.3f} ms" for name, ms in zip(cases, spent.min(0).mean(0), strict=True)))


def tune(bench: Bench) -> None:
    """One constant at a time, with the others as they are."""
    safety(bench)
    trials = [
        *((prior, "WEIGHT", value) for value in (1.0, 1.4)),
        *((prior, "FLOOR", value) for value in (0.005, 0.1)),
        *((steps, "CLEAR_TOPIC", value) for value in (0.7, 0.9, 1.0)),
    ]
    for module, name, value in trials:
        forget(bench.full)
        with patch.object(module, name, value):
            show(f"{name} {value}", bench.full, bench.turns)
            safety(bench)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (labelled, unlabelled, fusions, safety, anaphora, speed, tune)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(PARTS)}. By default all but the last.")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--split", choices=["val", "test"], default="val")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_intermixed_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.data, options.keep, options.split, options.seeds)
    for name in options.parts or list(PARTS)[:-1]:
        PARTS[name](bench)


if __name__ == "__main__":
    main()
