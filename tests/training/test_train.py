import os
import random
import subprocess
import sys

import pytest
import torch

from rulefuse.data.example import Entry, Example
from rulefuse.errors import InvalidInput, TrainingError
from rulefuse.patterns import WordList
from rulefuse.training.recipes import load_recipe, recipe_names
from tests.support.intent_model import (
    EXAMPLES,
    RULES,
    answers,
    bank,
    guesses,
    load,
    probabilities,
    quickly,
    random_texts,
    rules_of,
    run,
)


def test_the_five_recipes_ship_and_another_name_lists_them():
    assert recipe_names() == ["default", "fast", "instance", "large", "nnsc", "word"]
    with pytest.raises(InvalidInput, match="default, fast"):
        load_recipe("../pyproject")


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_learns_sentences_that_it_has_not_seen(encoder_folder, name):
    model = load(bank(encoder_folder, name))
    assert guesses(model, ["my account balance please", "someone took the card"]) == ["balance", "lost_card"]


@pytest.mark.parametrize("name", ["instance", "default"])
def test_a_seed_repeats_byte_for_byte_and_another_differs(encoder_folder, name):
    again, other = (run(encoder_folder, quickly(name), rules=rules_of(RULES), seed=seed) for seed in (0, 1))
    assert again.files == bank(encoder_folder, name).files
    assert other.files["network/graph.onnx"] != again.files["network/graph.onnx"]


def test_a_seed_repeats_in_a_process_that_hashes_strings_differently(encoder_folder):
    code = (
        "import sys; from tests.support.intent_model import bank;"
        "sys.stdout.buffer.write(bank(sys.argv[1], 'fast').files['manifest.json'])"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    child = subprocess.run([sys.executable, "-c", code, encoder_folder], capture_output=True, env=environment)
    assert child.stdout == bank(encoder_folder, "fast").files["manifest.json"], child.stderr


def test_frozen_weights_are_the_same_bytes_in_every_bundle(encoder_folder):
    first, second = (bank(encoder_folder, name).files for name in ("word", "default"))
    frozen = [name for name in first if name.startswith("lexicon/")]
    assert frozen
    assert all(first[name] == second[name] for name in frozen)


@pytest.mark.parametrize("name", ["fast", "default"])
def test_rules_alone_teach_a_model(encoder_folder, name):
    lists = {"drink": WordList.build([Entry("latte"), Entry("green tea")], "en")}
    rules = rules_of("[order]\nbring me .{0,2} @drink\n[pay]\nsettle the (bill | check)\n", lists)
    model = load(run(encoder_folder, quickly(name), examples=(), rules=rules))
    assert guesses(model, ["some green tea", "the bill"]) == ["order", "pay"]


@pytest.mark.parametrize("words", [["wallet", "figure"], ["figure", "wallet"]])
def test_messages_that_a_rule_matches_teach_their_other_words(encoder_folder, words):
    messages = [f"stolen {words[0]}", f"balance {words[1]}"] * 20
    trained = run(encoder_folder, quickly("fast"), rules=rules_of(RULES), messages=messages)
    assert guesses(load(trained), words) == ["lost_card", "balance"]


@pytest.mark.parametrize("name", ["fast", "word"])
def test_out_of_scope_examples_teach_a_model_to_refuse_their_like(encoder_folder, name):
    out_of_scope = tuple(
        Example(f"{verb} my birthday card", None) for verb in ("sign", "post", "i lost", "find")
    )
    plain, taught = (
        load(run(encoder_folder, quickly(name, 60), EXAMPLES + extra)) for extra in ((), out_of_scope)
    )
    before, after = (1 - probabilities(m, ["where is my birthday card"])[0, -1] for m in (plain, taught))
    assert after < min(before, 0.5)


def test_test_examples_are_never_trained_on(encoder_folder):
    examples = (*EXAMPLES, Example("open a new account", "open", test=True))
    trained = run(encoder_folder, quickly("fast"), examples, rules_of(RULES))
    assert trained.files == bank(encoder_folder, "fast").files


@pytest.mark.parametrize("name", recipe_names())
def test_one_example_of_one_intent_is_enough(encoder_folder, name):
    trained = run(encoder_folder, quickly(name, 5), [Example("invoice", "billing")])
    assert [a.intent for a in answers(trained, ["invoice?", "purple giraffes juggle"])] == ["billing", None]


def test_a_graph_does_not_grow_with_the_rules(encoder_folder):
    many = RULES + "".join(f"hint: code{i} .{{0,2}} card\n" for i in range(300))
    trained = run(encoder_folder, quickly("word"), rules=rules_of(many))
    small, large = (len(t.files["network/graph.onnx"]) for t in (bank(encoder_folder, "word"), trained))
    assert large <= small * 1.01


def test_plenty_of_examples_set_the_temperature(encoder_folder):
    rng = random.Random(0)
    noise = [Example(text, rng.choice("ab")) for text in random_texts(rng, 1600, longest=6)]
    report = run(encoder_folder, quickly("fast"), noise).report
    assert report["examples"] == 1600
    assert report["temperature"] > load_recipe("fast").temperature


@pytest.mark.parametrize(
    ("name", "examples", "rules", "advice"),
    [
        ("default", [], "", "Add examples with an intent, or rules"),
        ("fast", [Example("???", "greet"), Example("hm", None)], "", "Add examples with an intent, or rules"),
        ("fast", [], "entity: (?<n> @number)\n[greet]\nveto: bye", "Add examples with an intent, or rules"),
        ("word", [], RULES, "train default or fast"),
    ],
)
def test_too_little_data_says_what_to_do(encoder_folder, name, examples, rules, advice):
    with pytest.raises(TrainingError, match=advice):
        run(encoder_folder, quickly(name), examples, rules_of(rules))


def test_progress_only_rises_and_can_stop_the_run(encoder_folder):
    seen = []

    def progress(done, stage):
        seen.append(done)
        if stage == "exporting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(encoder_folder, quickly("default", 5), progress=progress)
    assert seen == sorted(seen)
    assert 0 == seen[0] < seen[-1] <= 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_fails_and_auto_reports_the_cpu(encoder_folder):
    with pytest.raises(TrainingError, match="finds no GPU"):
        run(encoder_folder, quickly("nnsc", 2), device="cuda")
    assert run(encoder_folder, quickly("nnsc", 2), device="auto").report["device"] == "cpu"


def test_messages_that_the_rules_do_not_vouch_for_leave_the_model_as_it_is_without_them(encoder_folder):
    messages = ["i lost it", *(f"a new loan {n}" for n in range(9))]
    trained = run(encoder_folder, quickly("fast"), rules=rules_of(RULES), messages=messages)
    assert trained.files == bank(encoder_folder, "fast").files
