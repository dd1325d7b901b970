import random
from dataclasses import replace

import pytest

from rulefuse.data.example import Example
from rulefuse.inference.pipeline import Classifier
from rulefuse.quality.inbox import Unlabelled, review, sampled
from rulefuse.quality.regression_check import objection
from rulefuse.quality.traffic import Interval, quality_of, wilson
from tests.support.intent_model import EXAMPLES, bank, load, quickly, random_texts, rules_of, run


def classifier(trained, examples=EXAMPLES):
    return Classifier(rules_of(), load(trained).refitted(examples), frozenset({"balance", "lost_card"}))


def scraps(count, seed=0):
    rng = random.Random(seed)
    return [" ".join("".join(rng.choices("jqxzvkw", k=2)) for _ in range(4)) for _ in range(count)]


def test_samples_are_scored_by_a_head_that_has_not_seen_them(encoder_folder):
    rng = random.Random(0)
    coins = [Example(text, rng.choice(["balance", "lost_card"]), origin="sample") for text in scraps(60)]
    taught = classifier(bank(encoder_folder, "fast"), [*EXAMPLES, *coins])
    assert all(taught.classify([e.text])[0].intent == e.intent for e in coins)
    quality = quality_of(taught, [*EXAMPLES, *coins])
    assert (quality.labelled, quality.out_of_scope.value) == (60, 0)
    assert quality.requests_answered.value < 0.7
    assert sum(row.requests for row in quality.intents) == 60


def test_only_samples_count_and_too_few_give_no_figures():
    ruled = Classifier(rules_of("[pay]\npay\n"), None, frozenset())
    texts = {"pay": "pay", "pay day": None, "settle up": "pay", "hello": None}
    samples = [
        Example(f"{text} {n}", intent, origin="sample") for n in range(5) for text, intent in texts.items()
    ]
    quality = quality_of(ruled, [*samples, Example("pay", None, origin="traffic")])
    shares = quality.answers_right, quality.requests_answered, quality.out_of_scope
    assert shares == (wilson(5, 10), wilson(5, 10), wilson(10, 20))
    assert quality_of(ruled, samples[1:]).answers_right is None


def test_the_interval_holds_the_true_share_nineteen_times_in_twenty():
    rng = random.Random(0)
    for truth in (0.5, 0.8, 0.95):
        found = [wilson(sum(rng.random() < truth for _ in range(30)), 30) for _ in range(500)]
        assert sum(interval.low <= truth <= interval.high for interval in found) > 0.9 * 500
    assert wilson(0, 4) == Interval(0, pytest.approx(0), pytest.approx(0.49, abs=0.01))


def test_a_model_that_is_clearly_worse_on_labelled_traffic_is_held_back(encoder_folder):
    traffic = [
        replace(e, text=f"{e.text} {end}", origin="traffic") for e in EXAMPLES for end in ("now", "pls")
    ]
    swapped = [replace(e, intent="balance" if e.intent == "lost_card" else "lost_card") for e in EXAMPLES]
    good, bad = (
        classifier(bank(encoder_folder, "fast")),
        classifier(run(encoder_folder, quickly("fast"), swapped), swapped),
    )
    assert "of 20 labelled messages right" in objection(good, bad, traffic)
    assert objection(bad, good, traffic) is objection(good, good, traffic) is None


def test_the_inbox_has_feedback_first_then_the_least_sure_answers_with_every_third_a_sample(encoder_folder):
    texts = list(dict.fromkeys(random_texts(random.Random(0), 200, longest=6)))
    messages = [Unlabelled(n, text, 1, feedback=n == 150) for n, text in enumerate(texts)]
    reported, *groups = review(classifier(bank(encoder_folder, "fast")), messages).groups
    assert (reported.doubt, reported.messages[0].id) == ("feedback", 150)
    assert [group.sample for group in groups[:30]] == [False, False, True] * 10
    assert [g.messages[0].text for g in groups if g.sample] == sampled(t for t in texts if t != texts[150])
    doubtful = [group for group in groups if not group.sample]
    assert {group.doubt for group in doubtful[:10]} == {"close_call"}
    assert doubtful[0].guesses[0].confidence < 0.6
    assert sorted(m.id for group in (reported, *groups) for m in group.messages) == list(range(len(texts)))


def test_a_page_without_topics_is_a_part_of_one_order_and_has_the_pipelines_answers(encoder_folder):
    bot = classifier(bank(encoder_folder, "fast")).with_rules(rules_of("[balance]\nstolen\n"))
    texts = [*random_texts(random.Random(0), 400, longest=6), *scraps(100), "my card was stolen today"]
    texts += [f"{start} block my card please today" for start in ("", "do", "don't", "never")]
    messages = [Unlabelled(n, text, 1 + (n % 50 == 0)) for n, text in enumerate(dict.fromkeys(texts))]
    whole = review(bot, messages, with_topics=False)
    assert whole.total == len(whole.groups)
    assert [g.messages for g in review(bot, messages).groups] == [g.messages for g in whole.groups]
    assert sorted(m.id for group in whole.groups for m in group.messages) == list(range(len(messages)))
    for group in whole.groups:
        assert {answer.intent for answer in bot.classify([m.text for m in group.messages])} == {group.intent}
    for most in 1, 40, 200:
        page = review(bot, messages, with_topics=False, most=most)
        assert [group.messages for group in page.groups] == [group.messages for group in whole.groups[:most]]
        assert most < page.total <= whole.total
    assert "disagreement" in {group.doubt for group in whole.groups[:30]}


def test_much_feedback_does_not_take_its_messages_out_of_the_samples():
    messages = [Unlabelled(n, text, 1 + n % 3, feedback=n < 200) for n, text in enumerate(scraps(300))]
    groups = review(Classifier(rules_of(), None, frozenset()), messages, with_topics=False).groups
    assert [group.messages[0] for group in groups[:20]] == messages[:20]
    assert [g.messages[0].text for g in groups if g.sample] == sampled(m.text for m in messages[20:])
