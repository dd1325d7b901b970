"""Teaches the light network to stand in for an encoder, as a first stage that costs a tenth as much."""

import random
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from rulefuse.artifacts import Progress
from rulefuse.inference.bundle import Gate
from rulefuse.training.corpus import Corpus, balanced, cycle
from rulefuse.training.fit import BATCH, Learner, descend, lesson_loss, with_none
from rulefuse.training.networks import CosineNetwork
from rulefuse.training.recipes import Recipe
from rulefuse.training.teach import start_from_centres

MAX_TAUGHT = 3_000
ROUGH_COPIES = 3
SOFTNESS = 2.0
WEIGHT = 2.0
# The gate: the least confidence, and the least cosine to a label's centre.
SURE, NEAR = 0.95, 0.58


def distil(
    student: Learner, teacher: Learner, corpus: Corpus, recipe: Recipe, rng: random.Random, progress: Progress
) -> Gate:
    """Half of each batch has the teacher's scores, which are dear; the other half is fresh, with labels."""
    start_from_centres(student, corpus, rng)
    lessons = corpus.lessons()
    sentences = [corpus.read(item.words) for item in balanced(corpus.taught, MAX_TAUGHT, rng)]
    sentences += [lesson.sentence for lesson in islice(lessons, ROUGH_COPIES * len(sentences))]
    sentences += map(corpus.read, corpus.background)
    places, judge = teacher.places(sentences), teacher.network
    assert isinstance(judge, CosineNetwork)
    order = cycle(range(len(sentences)), rng)
    half = BATCH // 2

    def loss() -> Tensor:
        rows = list(islice(order, half))
        fresh = list(islice(lessons, half))
        logits = student.logits([sentences[i] for i in rows] + [lesson.sentence for lesson in fresh])
        targets = (with_none(judge.score(places[rows]).detach()) / SOFTNESS).softmax(1)
        soft = functional.cross_entropy(logits[:half] / SOFTNESS, targets)
        return WEIGHT * soft + lesson_loss(logits[half:], fresh, recipe.margin)

    steps = recipe.steps(len(corpus), BATCH)
    for step in descend(student, loss, steps, recipe.learning_rate):
        progress(step / steps, "distilling")
    student.network.edge = teacher.network.edge
    return Gate(confidence=SURE, familiarity=float(student.network.familiarity(torch.tensor(NEAR))))
