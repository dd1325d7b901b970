import random

import numpy as np
import pytest
import torch

from rulefuse.errors import TrainingError
from rulefuse.inference.model.bundle import CPU_GRAPH
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.training.data.corpus import Corpus
from rulefuse.training.export.graph import export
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
    head, _ = fit(learner, corpus, recipe, rng, lambda done, stage: None)
    return learner, head, [corpus.read(text.split()) for text in random_texts(rng, 55, longest=40)]


@pytest.mark.parametrize("name", recipe_names())
def test_onnx_gives_torchs_embeddings_alone_and_in_a_padded_batch(encoder_folder, name):
    learner, head, sentences = taught(encoder_folder, name)
    files, _ = export(learner, head, sentences[:5], with_states=False)
    exact = {name: data for name, data in files.items() if name != CPU_GRAPH}
    served, unseen = Encoder(exact, learner.network.unit, learner.lexicon, Runtime()), sentences[5:]
    for found in (served.encode(unseen)[0], [served.encode([sentence])[0][0] for sentence in unseen]):
        np.testing.assert_allclose(found, learner.exact_embeddings(unseen), atol=1e-4)


def test_the_integer_graph_stays_close_to_torch(encoder_folder):
    learner, head, sentences = taught(encoder_folder, "default")
    files, _ = export(learner, head, sentences[:5], with_states=False)
    assert CPU_GRAPH in files
    found, _ = Encoder(files, "pieces", learner.lexicon, Runtime()).encode(sentences)
    np.testing.assert_allclose(found, learner.exact_embeddings(sentences), atol=0.005)


def test_a_network_that_has_diverged_is_not_published(encoder_folder):
    learner, head, sentences = taught(encoder_folder, "nnsc")
    with torch.no_grad():
        learner.network.hidden.bias[0] = torch.nan
    with pytest.raises(TrainingError, match="not published"):
        export(learner, head, sentences, with_states=False)
