"""Teaches the light network to stand in for an encoder, as a first stage that costs a tenth as much."""

import random
from itertools import islice

from torch import Tensor
from torch.nn import functional

from rulefuse.data.artifacts import Progress
from rulefuse.inference.model.bundle import Gate
from rulefuse.training.cut import FIRST_STAGE
from rulefuse.training.data.corpus import Corpus, balanced, cycle
from rulefuse.training.learner import BATCH, Learner, optimise, sample_loss, with_none
from rulefuse.training.loop import start_from_centres
from rulefuse.training.networks.intents import CosineNetwork
from rulefuse.training.recipes import Recipe

MAX_TAUGHT = 3_000
ROUGH_COPIES = 3
SOFTNESS = 2.0
WEIGHT = 2.0
# The gate: the least share of the best intent, and the least familiarity. On validation data it costs
# at most 0.4 points against the encoder alone. At a familiarity of 0.75, a narrow bot lost 2.4.
SURE, FAMILIAR = 0.92, 0.85


def distil(
    student: Learner, teacher: Learner, corpus: Corpus, recipe: Recipe, rng: random.Random, progress: Progress
) -> Gate:
    """Half of each batch has the teacher's scores, which are dear; the other half is fresh, with labels."""
    start_from_centres(student, corpus, FIRST_STAGE, rng)
    samples = corpus.samples()
    sentences = [corpus.read(item.words) for item in balanced(corpus.taught, MAX_TAUGHT, rng)]
    sentences += [sample.sentence for sample in islice(samples, ROUGH_COPIES * len(sentences))]
    sentences += map(corpus.read, corpus.background)
    embeddings, judge = teacher.embeddings(sentences), teacher.network
    assert isinstance(judge, CosineNetwork)
    order = cycle(range(len(sentences)), rng)
    half = BATCH // 2

    def loss() -> Tensor:
        rows = list(islice(order, half))
        fresh = list(islice(samples, half))
        logits = student.logits([sentences[i] for i in rows] + [sample.sentence for sample in fresh])
        targets = (with_none(judge.score(embeddings[rows]).detach()) / SOFTNESS).softmax(1)
        soft = functional.cross_entropy(logits[:half] / SOFTNESS, targets)
        return WEIGHT * soft + sample_loss(logits[half:], fresh, recipe.margin)

    steps = recipe.steps(len(corpus), BATCH)
    for step in optimise(student, loss, steps, recipe.learning_rate):
        progress(step / steps, "distilling")
    return Gate(confidence=SURE, familiarity=FAMILIAR)
