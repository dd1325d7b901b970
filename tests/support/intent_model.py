"""A small model-written bot, and short ways to train and ask it."""

from dataclasses import replace
from functools import cache

import numpy as np

from rulefuse.data.example import Example
from rulefuse.inference.model.intent_model import IntentModel, Message
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.patterns import Source, compile_rules
from rulefuse.text import tokenize
from rulefuse.training.recipes import load_recipe
from rulefuse.training.train import train

TEXTS = {
    "balance": [
        "what is my balance",
        "how much money do i have",
        "show my account balance",
        "check the balance of my savings",
        "how much is left in my account",
    ],
    "lost_card": [
        "i lost my card",
        "my card was stolen",
        "i cannot find my credit card",
        "someone took my debit card",
        "block my missing card",
    ],
}
RULES = "[balance]\nhint: balance\nhint: how much .{0,3} (money | left)\n[lost_card]\nhint: lost | stolen\n"


def examples_of(texts):
    return tuple(Example(text, intent) for intent, group in texts.items() for text in group)


EXAMPLES = examples_of(TEXTS)


def rules_of(text="", lists=None, language="en"):
    return compile_rules(Source().replace(text), lists or {}, language)


def quickly(name, steps=30):
    return replace(load_recipe(name), min_steps=steps, max_steps=steps)


def run(encoder, recipe, examples=EXAMPLES, rules=None, messages=(), seed=0, device="cpu", progress=None):
    return train(
        examples,
        messages,
        rules or rules_of(),
        recipe,
        seed=seed,
        encoder=encoder and str(encoder),
        device=device,
        threads=1,
        progress=progress or (lambda done, stage: None),
    )


@cache
def bank(encoder, name):
    """The bot with its rules, trained once for all tests."""
    return run(encoder, quickly(name), rules=rules_of(RULES))


def load(trained, device="cpu"):
    return IntentModel.load(trained.files, Runtime(device))


def message(text):
    return Message(text, tokenize(text))


def probabilities(model, texts):
    return np.array([found.probabilities for found in model.scorer.encode([message(text) for text in texts])])


def guesses(model, texts):
    return [model.labels[i] for i in probabilities(model, texts)[:, :-1].argmax(1)]


def answers(trained, texts, language="en"):
    """What is served when no live rule helps."""
    model = load(trained)
    return Classifier(rules_of(language=language), model, frozenset(model.labels)).classify(texts)


def random_texts(rng, count, longest=20):
    words = " ".join(["zorbex 42 🎉 成都", *(example.text for example in EXAMPLES)]).split()
    return [" ".join(rng.choices(words, k=rng.randint(1, longest))) for _ in range(count)]
