"""The head learns examples that the network has not seen. The tiny encoder knows spelling, not meaning."""

import random
from dataclasses import replace

import numpy as np
import pytest

from rulefuse.data.example import Example
from rulefuse.inference.model.intent_model import IntentModel
from rulefuse.inference.model.labels import relabelled_bundle
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.training.data.held_out import for_the_network
from tests.support.intent_model import (
    EXAMPLES,
    bank,
    guesses,
    load,
    message,
    probabilities,
    quickly,
    random_texts,
    run,
)

HOURS = [Example(text, "hours") for text in ("when do you open", "opening hours", "when do you close")]
TEXTS = random_texts(random.Random(0), 30)


@pytest.fixture(params=["default", "fast", "word"])
def trained(request, encoder_folder):
    return bank(encoder_folder, request.param)


def test_a_new_intent_is_learnt_with_its_paraphrases_and_the_others_stay(trained):
    model = load(trained).refitted([*EXAMPLES, *HOURS])
    texts = ["when do you open today", "my account balance please", "someone took the card"]
    assert guesses(model, texts) == ["hours", "balance", "lost_card"]
    assert probabilities(model, texts[:1]).max() > 0.5


def test_a_label_overrules_a_confident_answer_for_its_like(trained):
    model = load(trained).refitted([*EXAMPLES, Example("my library card is overdue", None)])
    assert model.exact(message("My library card is overdue!")) == {None}
    assert probabilities(model, ["my library card is overdue again"])[0, -1] > 0.6


def test_undoing_a_label_undoes_its_effect_whatever_came_between(trained):
    model = load(trained)
    undone = model.refitted([*EXAMPLES[1:], *HOURS]).refitted(EXAMPLES)
    assert undone.labels == model.labels
    np.testing.assert_array_equal(probabilities(undone, TEXTS), probabilities(model, TEXTS))


def test_the_head_follows_from_the_examples_and_not_from_their_order_or_history(trained):
    direct = load(trained).refitted([*EXAMPLES, *HOURS])
    stepwise = load(trained).refitted([*EXAMPLES, HOURS[2]]).refitted([*HOURS[::-1], *EXAMPLES])
    np.testing.assert_allclose(probabilities(stepwise, TEXTS), probabilities(direct, TEXTS), atol=0.01)


def test_a_deleted_or_relabelled_example_no_longer_has_its_old_intent(trained):
    model = load(trained).refitted([replace(EXAMPLES[0], intent="lost_card"), *EXAMPLES[2:]])
    assert [model.exact(message(e.text)) for e in EXAMPLES[:3]] == [{"lost_card"}, set(), {"balance"}]
    assert model.was_taught(EXAMPLES[1].text)


def test_tests_teach_nothing_and_keep_their_words_out(trained):
    tests = [replace(example, test=True) for example in HOURS]
    model = load(trained).refitted([*EXAMPLES, *tests, Example("Opening hours?", "balance")])
    assert (model.labels, model.scorer.correction) == (("balance", "lost_card"), None)


def test_what_the_head_has_learnt_is_stored_and_renamed_with_the_bundle(trained):
    model = load(trained).refitted([*EXAMPLES, *HOURS])
    stored = IntentModel.load(relabelled_bundle(model.stored_in(trained.files), {"hours": "open"}), Runtime())
    assert stored.labels == ("balance", "lost_card", "open")
    np.testing.assert_allclose(probabilities(stored, TEXTS), probabilities(model, TEXTS), atol=1e-5)


def test_merging_intents_leaves_nothing_to_learn(trained):
    merged = IntentModel.load(relabelled_bundle(trained.files, {"lost_card": "balance"}), Runtime())
    examples = [replace(example, intent="balance") for example in EXAMPLES]
    assert (merged.unlearnt(examples), merged.refitted(examples).scorer.correction) == (0, None)


def test_each_new_changed_or_deleted_example_counts_as_unlearnt_once(trained):
    changed = [replace(EXAMPLES[0], intent=None), *EXAMPLES[2:], Example("où êtes-vous", "where"), *HOURS]
    assert [load(trained).unlearnt(examples) for examples in (EXAMPLES, changed)] == [0, 6]


def test_labelled_traffic_moves_the_refusal_of_messages_unlike_it(encoder_folder):
    model, texts = load(bank(encoder_folder, "fast")), random_texts(random.Random(1), 60, longest=4)
    outside = [Example(text, None, origin="traffic") for text in texts[:40]]
    before, after = (
        probabilities(m, texts[40:])[:, -1] for m in (model, model.refitted([*EXAMPLES, *outside]))
    )
    assert after.mean() > before.mean() + 0.2


def test_the_network_gets_only_the_labels_that_it_needs_from_the_oldest_on():
    def labels(origin, *intents):
        return [Example(f"{origin} {n}", intent, origin=origin) for n, intent in enumerate(intents)]

    written, traffic = labels("written", "a"), labels("traffic", None, "new", "a", None, "ruled")
    samples = labels("sample", "a", "other")
    assert for_the_network(written + traffic + samples, {"ruled"}) == written + traffic[:2]
    many = labels("traffic", *["a"] * 520)
    assert for_the_network(written + many, ()) == written + many[:20]
    assert for_the_network(samples, ()) == samples


def test_an_example_that_teaches_nothing_adds_no_intent(encoder_folder):
    idle = [Example("???", "puzzled"), HOURS[1], replace(HOURS[1], text="Opening hours!", test=True)]
    model = load(bank(encoder_folder, "fast")).refitted([*EXAMPLES, *idle])
    assert (model.labels, model.scorer.correction) == (("balance", "lost_card"), None)


def test_a_sample_that_is_left_out_leaves_no_trace_in_the_profiles(encoder_folder):
    sample = Example("cancel my savings account", "balance", origin="sample")
    other = Example("my balance please", "balance", origin="sample")
    examples = [*EXAMPLES, sample, other]
    model = load(run(encoder_folder, quickly("fast", 2), examples)).refitted(examples)
    blind = model.without([sample.text])
    assert [m.profiles.asks_other(sample.text.split(), "balance") for m in (model, blind)] == [False, True]
