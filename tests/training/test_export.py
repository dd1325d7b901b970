import random

import numpy as np
import pytest
import torch

from rulefuse.errors import TrainingError
from rulefuse.inference.model.bundle import CPU_GRAPH
from rulefuse.inference.model.encoder import OnnxNetwork
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.training.cut import fit_cut
from rulefuse.training.data.corpus import Corpus
from rulefuse.training.export.graph import export
from rulefuse.training.export.quantise import round_weights
from rulefuse.training.learner import Learner
from rulefuse.training.loop import build, fit
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.recipes import recipe_names
from rulefuse.training.train import prepare
from tests.support.intent_model import EXAMPLES, RULES, quickly, random_texts, rules_of


def taught(encoder, name):
    rng, recipe, pretrained = random.Random(0), quickly(name, 10), load_pretrained(str(encoder))
    device, lexicon = prepare("cpu", 1, 0), Lexicon.shared(pretrained.lexicon)
    corpus = Corpus(EXAMPLES, [], rules_of(RULES), recipe, lexicon, rng)
    learner = Learner(build(recipe, pretrained, corpus), lexicon, device)
    fit(learner, corpus, recipe, rng, lambda done, stage: None)
    round_weights(learner.network)
    if recipe.aids:
        fit_cut(learner, corpus, rng)
    return learner, [corpus.read(text.split()) for text in random_texts(rng, 55, longest=40)]


@pytest.mark.parametrize("name", recipe_names())
def test_onnx_gives_torchs_scores_alone_and_in_a_padded_batch(encoder_folder, name):
    learner, sentences = taught(encoder_folder, name)
    files, _ = export(learner, "network", sentences[:5])
    exact = {name: data for name, data in files.items() if not name.endswith(CPU_GRAPH)}
    served = OnnxNetwork(exact, "network", learner.network.unit, learner.lexicon, Runtime())
    unseen = sentences[5:]
    logits, familiarity = learner.serve(unseen)
    for found in (served.many(unseen), [served.many([sentence])[0] for sentence in unseen]):
        np.testing.assert_allclose([p.logits for p in found], logits, atol=1e-4)
        np.testing.assert_allclose([p.familiarity for p in found], familiarity, atol=1e-4)


def test_the_integer_graph_stays_close_to_torch(encoder_folder):
    learner, sentences = taught(encoder_folder, "default")
    files, _ = export(learner, "network", sentences[:5])
    assert f"network/{CPU_GRAPH}" in files
    found = OnnxNetwork(files, "network", "pieces", learner.lexicon, Runtime()).many(sentences)
    np.testing.assert_allclose([p.logits for p in found], learner.serve(sentences)[0], atol=0.05)


def test_a_network_that_has_diverged_is_not_published(encoder_folder):
    learner, sentences = taught(encoder_folder, "nnsc")
    with torch.no_grad():
        learner.network.output.bias[0] = torch.nan
    with pytest.raises(TrainingError, match="not published"):
        export(learner, "network", sentences)
