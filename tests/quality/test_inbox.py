import random
from itertools import combinations

import numpy as np

from rulefuse.data.example import Example
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.clustering import cluster
from rulefuse.quality.effect import effect
from rulefuse.quality.inbox import Unlabelled, review
from rulefuse.quality.near_duplicates import near_duplicates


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
    ).groups
    assert [([m.id for m in group.messages], group.doubt) for group in groups] == [
        ([0, 1, 2], "fallback"),
        ([4], "fallback"),
        ([3], "none"),
    ]


def test_near_duplicates_are_found_among_many_texts_and_nothing_else_is():
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdéfghijklm", k=5)) for _ in range(60)]
    texts = [" ".join(rng.sample(vocabulary, 8)) for _ in range(300)]
    typos = [text[:place] + text[place + 1 :] for text in texts for place in [rng.randrange(len(text))]]
    groups = near_duplicates([*texts, *typos, "", "?!", "a"], "en")
    assert groups == [[n, 300 + n] for n in range(300)] + [[600, 601], [602]]
    assert near_duplicates([], "en") == []


def test_refused_messages_form_named_topics_the_largest_first():
    texts = [
        "are you open on sunday",
        "buy gift card",
        "gift card prices",
        "refund the gift card",
        "open this sunday",
        "can i buy a gift card",
        "zebra",
        "",
    ]
    messages = [Unlabelled(i, text, 1) for i, text in enumerate(texts)]
    topics = review(classifier("[refund]\nrefund\n"), messages).topics
    found = [(topic.name, sorted(m.id for m in topic.messages)) for topic in topics]
    assert found == [("gift_card", [1, 2, 5]), ("open_sunday", [0, 4])]


def test_clustering_is_what_joining_the_nearest_pair_again_and_again_gives():
    rng = np.random.default_rng(0)
    for size in range(1, 25):
        points = rng.normal(size=(size, 4)).astype(np.float32)
        similarity, expected = points @ points.T, [[i] for i in range(size)]
        while len(expected) > 1:
            best, a, b = max((similarity[np.ix_(a, b)].mean(), a, b) for a, b in combinations(expected, 2))
            if best < 0.5:
                break
            expected = [c for c in expected if c not in (a, b)] + [a + b]
        assert sorted(map(sorted, cluster(similarity, 0.5))) == sorted(map(sorted, expected))
    assert list(map(len, cluster(np.ones((50, 50), np.float32), 0.5))) == [50]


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
