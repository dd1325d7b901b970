import json
import math
import random
from itertools import permutations

import numpy as np
import pytest
import torch

from rulefuse.errors import TrainingError
from rulefuse.sequences import export
from rulefuse.sequences.network import SequenceNetwork
from rulefuse.sequences.spec import SequenceSpec
from rulefuse.shipped import shipped
from tests.support.sequences import ABA, ABA_OR_ABB, ABB, QUICK, serve, train

EVERY_PAIR = list(permutations(["le", "di", "wi", "ba", "po"], 2))
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def tells_aba_from_abb(model, pairs):
    return all(
        (model.classify([a, b, a])[0][0], model.classify([a, b, b])[0][0]) == ("ABA", "ABB") for a, b in pairs
    )


def test_a_dozen_triples_and_no_settings_teach_aba_against_abb_for_any_tokens():
    assert tells_aba_from_abb(serve(train(**ABA_OR_ABB)), EVERY_PAIR)


def test_the_relation_is_learnt_even_if_each_label_had_tokens_of_its_own():
    trained = train(
        task="classify", sequences=[["le", "di", "le"], ["wi", "ba", "ba"]], labels=["ABA", "ABB"]
    )
    assert tells_aba_from_abb(serve(trained), EVERY_PAIR)
    assert trained.report["validation_loss"] is None


def test_a_label_that_depends_on_the_token_itself_is_learnt_too():
    sequences = [[first, *rest[:2]] for first in ("yes", "no") for rest in ABA]
    model = serve(train(task="classify", sequences=sequences, labels=[s[0] for s in sequences], epochs=6))
    assert [model.classify([first, "ba", "po"])[0][0] for first in ("yes", "no")] == ["yes", "no"]


def test_a_classifier_keeps_what_validation_saw_it_learn_when_it_trains_on_all_the_data():
    rng = random.Random(0)
    talks = [
        [rng.choice(["web", "phone"]), *rng.choices("abcdefghijklmno", k=rng.randint(8, 19))]
        for _ in range(500)
    ]
    seen, fresh = talks[:300], talks[300:]
    trained = train(task="classify", sequences=seen, labels=[talk[0] for talk in seen], hidden=32, epochs=3)
    model = serve(trained)
    accuracy = np.mean([model.classify(talk)[0][0] == talk[0] for talk in fresh])
    assert trained.report["refitted"]
    assert accuracy > trained.report["validation_accuracy"] - 0.03


@pytest.mark.parametrize("network", ["ffnn", "rnn", "gru", "lstm"])
@pytest.mark.parametrize(("fusion", "units"), [("early", "dr_p"), ("early", "dr_n"), ("mid", "dr_p")])
def test_each_network_and_fusion_compares_unseen_tokens(network, fusion, units):
    trained = train(**ABA_OR_ABB, network=network, fusion=fusion, units=units, hidden=16, epochs=2)
    assert tells_aba_from_abb(serve(trained), [("ba", "po")])


def test_without_fusion_unseen_tokens_all_look_alike():
    model = serve(train(**ABA_OR_ABB, **QUICK, fusion="none"))
    assert model.classify(["ba", "po", "ba"]) == model.classify(["ba", "po", "po"])


@pytest.mark.parametrize(("sequences", "place", "network"), [(ABA, 0, None), (ABB, 1, "ffnn")])
def test_late_fusion_predicts_a_repeat_of_any_token(sequences, place, network):
    model = serve(train(task="predict", sequences=sequences, network=network, epochs=6))
    assert [model.predict(pair)[0][0] for pair in EVERY_PAIR] == [pair[place] for pair in EVERY_PAIR]


def test_noise_stops_training_early_and_scores_no_better_than_the_baseline():
    noise = random.Random(0).choices("abcd", k=1500)
    report = train(task="predict", sequences=[noise], network="ffnn", hidden=16).report
    assert report["epochs"] < 10
    assert report["baseline_loss"] == pytest.approx(math.log(4), abs=0.03)
    # It would, if the target reached the input.
    assert report["validation_loss"] > report["baseline_loss"] - 0.03


@pytest.mark.parametrize("fusion", ["none", "early", "mid", "late"])
def test_a_context_of_one_token_works_though_it_has_no_pair(fusion):
    trained = train(
        task="predict", sequences=[list("abc" * 20)], context=1, fusion=fusion, hidden=16, epochs=2
    )
    assert serve(trained).predict(["c", "a"])[0][0] == "b"
    assert trained.report["validation_loss"] < trained.report["baseline_loss"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_a_seed_gives_the_same_bytes_and_another_seed_others(device):
    first, again, other = (train(device, task="predict", sequences=ABA, seed=s, **QUICK) for s in (1, 1, 2))
    assert first == again
    assert first.files != other.files
    assert first.report["device"] == device


@NEEDS_GPU
def test_a_model_trained_on_a_gpu_serves_on_a_cpu():
    assert tells_aba_from_abb(serve(train("cuda", **ABA_OR_ABB)), EVERY_PAIR)


def test_progress_only_moves_forward():
    shares = []
    train(progress=lambda done, _: shares.append(done), **ABA_OR_ABB, **QUICK)
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1


def test_a_graph_that_answers_differently_from_the_network_is_not_published():
    another = SequenceNetwork(SequenceSpec(**ABA_OR_ABB), known=3, outputs=2).eval()
    with pytest.raises(TrainingError, match="not published"):
        export.check(another, serve(train(**ABA_OR_ABB, **QUICK)), np.array([[1, 2, 1, 0]]))


@pytest.mark.parametrize("fusion", ["early", "late"])
def test_with_dr_p_the_cost_of_a_token_does_not_depend_on_the_number_of_pairs(fusion):
    def weights(context, known):
        spec = SequenceSpec(task="predict", sequences=[["a"] * 40], context=context, fusion=fusion)
        return sum(weight.numel() for weight in SequenceNetwork(spec, known, known).parameters())

    assert weights(32, 1000) - weights(32, 10) == weights(2, 1000) - weights(2, 10)


def demo(name):
    return serve(train(**json.loads((shipped("rules") / "demo" / "sequences" / f"{name}.json").read_text())))


def test_the_demo_predicts_the_next_intent_and_a_return_to_one_it_never_saw():
    model = demo("next-intent")
    assert model.predict(["greet", "report_damage"])[0][0] == "refund"
    assert model.predict(["greet", "gift_card", "deny"])[0][0] == "gift_card"


def test_the_demo_spots_circles_whatever_the_intents():
    model = demo("circles")
    for a, b in [("pricing", "refund"), ("gift_card", "helmet"), ("deny", "helmet")]:
        assert model.classify(["greet", a, b, a, b])[0][0] == "circling"
        assert model.classify(["greet", a, b, a, "goodbye"])[0][0] == "moving_on"
        assert model.classify([a, b, a, b, "human"])[0][0] == "moving_on"
        assert model.classify([a])[0][0] == "moving_on"
