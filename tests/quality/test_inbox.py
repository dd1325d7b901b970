import random

from rulefuse.data.example import Example
from rulefuse.inference.decision import Classifier
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.effect import effect
from rulefuse.quality.inbox import Unlabelled, review


def classifier(rules):
    return Classifier(compile_rules(Source().replace(rules), {}, "en"), None, frozenset())


def test_typos_and_numbers_group_but_different_answers_do_not():
    texts = [
        "please track my order 1234",
        "please track my order 98",
        "pleese track my order 5",
        "please track my refund 1234",
        "opening hours",
    ]
    groups = review(
        classifier("[refund]\nrefund\n"), [Unlabelled(i, text, 1) for i, text in enumerate(texts)]
    )
    assert [([m.id for m in group.messages], group.doubt) for group in groups] == [
        ([0, 1, 2], "fallback"),
        ([4], "fallback"),
        ([3], "none"),
    ]


def test_the_effect_of_an_edit_is_what_classifying_everything_twice_gives():
    rng = random.Random(0)
    examples = [Example(" ".join(rng.choices("abcd", k=3)), rng.choice("xyz")) for _ in range(60)]
    texts = [example.text for example in examples]

    def rule():
        mode = rng.choice(["", "", "hint: ", "veto: "])
        return f"[{rng.choice('xyz')}]\n{mode}{' '.join(rng.sample('abcd', 2))}\n"

    for _ in range(60):
        old = [rule() for _ in range(6)]
        new = [rule() if rng.random() < 0.2 else line for line in old]
        if rng.random() < 0.3:
            rng.shuffle(new)
        before, after = classifier("".join(old)), classifier("".join(new))
        pairs = zip(before.classify(texts), after.classify(texts), strict=True)
        expected = sorted(a.text for a, b in pairs if a.intent != b.intent)
        assert sorted(change.text for change in effect(before, after, examples).changes) == expected
