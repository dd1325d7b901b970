"""What rules cost to compile, match, edit and analyse as they grow: python -m benchmarks.matching DATA

The messages are ATIS's. The 5,000 rules are its 54 and others cut from training sentences, so they share
their common words: first from other topics, then from ATIS too, when several rules match each message.
Times are CPU time.
"""

import argparse
import csv
import gc
import random
import re
import time
from functools import partial
from pathlib import Path

from rulefuse import limits
from rulefuse.data.example import Entry
from rulefuse.patterns import RuleSet, Source, WordList, compile_rules
from rulefuse.patterns.analysis import analyse
from rulefuse.text import tokenize


def timed(work):
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def micros_each(work, texts, runs=5):
    return (
        min(timed(lambda: all(work(text) is not ... for text in texts))[1] for _ in range(runs))
        / len(texts)
        * 1e6
    )


def scan_micros(rules, texts, runs=5):
    return micros_each(lambda text: rules.scan(tokenize(text), text), texts, runs)


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def make_rules(data, topics, count):
    """Distinct rules, each as its intent, its pattern and the same as a character regex."""
    rng = random.Random(0)
    examples = [row for name in topics for row in rows(data / name / "train.csv")]
    rules = {}
    while len(rules) < count:
        example = rng.choice(examples)
        words = re.findall("[a-z]+", example["text"].lower())
        telling = [place for place, word in enumerate(words) if len(word) > 3]
        if len(telling) < 3:
            continue
        places = sorted({*rng.sample(telling, 2), rng.randrange(len(words))})
        pattern, regex = ([], r"\b") if places[0] or rng.random() < 0.5 else (["^"], "^")
        for place, following in zip(places, [*places[1:], None], strict=True):
            word, other, draw = words[place], words[rng.choice(telling)], rng.random()
            if draw < 0.05:
                part, expression = rf"/{word}\w*/", rf"{word}\w*"
            elif draw < 0.2:
                part, expression = f"/{word}s?/", f"{word}s?"
            elif draw < 0.4:
                part, expression = f"({word} | {other})", f"(?:{word}|{other})"
            else:
                part = expression = word
            gap = min(6, following - place) if following and following > place + 1 else 0
            pattern += [part, f".{{0,{gap}}}"] if gap else [part]
            regex += expression + " " + (rf"(?:\S+ ){{0,{gap}}}" if gap else "")
        rules[" ".join(pattern)] = example["intent"], regex
    return [(intent, pattern, regex) for pattern, (intent, regex) in rules.items()]


def rule_file(rules):
    return "".join(f"[{intent}]\n{pattern}\n" for intent, pattern, _ in rules)


def measure_scan(few, many, made, texts, earlier):
    """Rules remember the shapes of messages, so each test message is timed once, after `earlier` ones."""
    cold = micros_each(lambda text: many.scan(tokenize(text), text), earlier[: len(texts)], runs=1)
    for rules in few, many:
        scan_micros(rules, earlier, runs=1)
    base = grown = 0
    for part in range(10):  # in turns, so that a busy machine slows both alike
        base += scan_micros(few, texts[part::10], runs=1) / 10
        grown += scan_micros(many, texts[part::10], runs=1) / 10
    for rules, micros in (few, base), (many, grown):
        found = sum(len(rules.scan(tokenize(text), text).matches) for text in texts) / len(texts)
        print(f"  tokenize and scan, {len(rules.rules)} rules: {micros:.1f} µs, {found:.1f} matches each")
    print(f"  ratio {grown / base:.1f}; first pass after loading {cold:.0f} µs")
    regexes = [re.compile(regex).search for *_, regex in made]
    loop = micros_each(lambda text: [search(text) for search in regexes], [f"{t} " for t in texts[::10]], 2)
    print(f"  loop over re: {loop:.0f} µs, {loop / grown:.0f} times as long")


def measure_edit(source, rules):
    """The compiler's work and a replica's, each of which holds the revision before."""
    live, data = RuleSet.from_bytes(rules.to_bytes(), {}), b""
    for number in range(3):
        stored = Source(source.text, source.rule_ids, source.next_id)
        start = time.process_time()
        source, _ = stored.add("warranty", f"zorbex{number} .{{0,3}} /cover(ed|age)/", "decide")
        rules = compile_rules(source, {}, "en", rules)
        data = rules.to_bytes()
        writing = time.process_time() - start
        live, reading = timed(partial(RuleSet.from_bytes, data, {}, live))
        print(
            f"an edit among {len(rules.rules)}: {writing:.2f} s to compile and store, {reading:.2f} s to load"
        )
    print(f"loading them afresh: {timed(lambda: RuleSet.from_bytes(data, {}))[1]:.2f} s")


def measure_list(atis, texts):
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefghijklmnop", k=8)) for _ in range(100_000)]
    entries = [Entry(f"{rng.choice(['san', 'new', 'lake', ''])} {name}".strip()) for name in names]
    cities = [Entry(city) for city in Source(atis).definitions()["city"].split(" | ")]
    large, seconds = timed(lambda: WordList.from_bytes(WordList.build(entries + cities, "en").to_bytes()))
    source = Source(atis + "\nentity: (?<place> @places)")
    small_rules, large_rules = (
        compile_rules(source, {"places": places}, "en") for places in (WordList.build(cities, "en"), large)
    )
    small, big = scan_micros(small_rules, texts), scan_micros(large_rules, texts)
    print(f"100,000 entries: {seconds:.2f} s to build, store and load")
    print(f"scan with them: {big:.1f} µs, against {small:.1f} µs with only the {len(cities)} that occur")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    gc.set_threshold(10_000)  # as the server does
    atis = (data / "atis" / "atis.rules").read_text(encoding="utf-8")
    test = rows(data / "atis" / "test.csv")
    texts = [row["text"] for row in test]
    earlier = [row["text"] for row in rows(data / "atis" / "train.csv")]

    few, seconds = timed(lambda: compile_rules(Source(atis), {}, "en"))
    right = sum({m.rule.intent for m in few.scan(tokenize(r["text"])).matches} == {r["intent"]} for r in test)
    print(f"54 rules: {few.state_count} states in {seconds:.2f} s; {right} of {len(test)} match only rightly")
    for topics in ("clinc150", "banking77"), ("atis", "clinc150", "banking77"):
        made = make_rules(data, topics, 5000 - len(few.rules))
        source = Source().replace(atis + rule_file(made))
        many, seconds = timed(lambda source=source: compile_rules(source, {}, "en"))
        print(f"5,000 rules from {', '.join(topics)}: compiled in {seconds:.1f} s")
        fresh = (RuleSet.from_bytes(rules.to_bytes(), {}) for rules in (few, many))
        measure_scan(*fresh, made, texts, earlier)
    for times in (10, 100):
        long = [" ".join([text] * times) for text in texts[::20]]
        print(f"54 rules, sentences {times} times as long: {scan_micros(few, long):.0f} µs")

    full = Source().replace(atis + rule_file(make_rules(data, topics, limits.RULES - 3 - len(few.rules))))
    measure_edit(full, compile_rules(full, {}, "en", many))
    measure_list(atis, texts)
    thousand = compile_rules(Source(atis + rule_file(made[:946])), {}, "en", many)
    for rules in thousand, many:
        report, seconds = timed(lambda rules=rules: analyse(rules))
        print(
            f"analysis of {len(rules.rules)} rules: {seconds:.1f} s, {len(report.overlaps)} overlaps, "
            f"{len(report.redundant)} redundant, complete: {report.complete}"
        )


if __name__ == "__main__":
    main()
