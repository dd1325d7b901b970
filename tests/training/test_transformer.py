import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel

from rulefuse.errors import TrainingError
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.networks.transformer import Transformer
from tests.support.encoder import PIECES


@pytest.fixture(params=["mean", "cls"])
def made(encoder_folder, tmp_path, request):
    """A random network of a family: ours, the library's, and how many positions it pools."""

    def make(family):
        torch.manual_seed(0)
        inner = "hidden_dim" if family == "distilbert" else "intermediate_size"
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, inner: 24}
        reference = AutoModel.from_config(AutoConfig.for_model(family, vocab_size=len(PIECES), **sizes))
        for parameter in reference.parameters():
            torch.nn.init.normal_(parameter, std=0.4)
        reference.save_pretrained(tmp_path)
        shutil.copy(encoder_folder / "tokenizer.json", tmp_path)
        (tmp_path / "1_Pooling").mkdir()
        first = request.param == "cls"
        (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first}))
        return Transformer(load_pretrained(str(tmp_path))).eval(), reference.eval(), 1 if first else None

    with torch.no_grad():
        yield make


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "camembert", "mpnet", "distilbert"])
def test_the_packed_forward_pass_equals_the_transformers_library(made, family):
    ours, reference, pooled = made(family)
    ids, lengths = torch.randint(5, len(PIECES), (4, 128)), torch.tensor([128, 1, 7, 40])
    found, _ = ours(reference.get_input_embeddings()(ids), lengths)
    expected = [
        reference(row[None, :n]).last_hidden_state[0, :pooled].mean(0)
        for row, n in zip(ids, lengths, strict=True)
    ]
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", ["bert", "mpnet"])
@pytest.mark.parametrize("marked", [True, False])
def test_markers_that_are_fixed_on_one_sentence_change_nothing_in_it(made, family, marked):
    ours, vectors, lengths = made(family)[0], torch.randn(1, 9, 16), torch.tensor([9])
    pooled, states = ours(vectors, lengths)
    ours.fix_markers(vectors, lengths, marked, marked)
    fixed, its_states = ours(vectors, lengths)
    torch.testing.assert_close(fixed, pooled, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(its_states[:, 1:-1], states[:, 1:-1], atol=1e-4, rtol=1e-4)


def test_with_fixed_markers_neither_the_last_position_nor_a_batch_mate_counts(made):
    ours, vectors, lengths = made("mpnet")[0], torch.randn(4, 20, 16), torch.tensor([20, 2, 3, 11])
    ours.fix_markers(vectors, lengths, True, True)
    pooled, states = ours(vectors, lengths)
    vectors[0, -1] *= ours.first_only
    for i, n in enumerate(lengths):
        alone = ours(vectors[i, None, :n], n[None])
        torch.testing.assert_close(alone, (pooled[i, None], states[i, None, :n]), atol=1e-4, rtol=1e-4)


def test_another_architecture_is_refused_with_the_choices(encoder_folder, tmp_path):
    folder = shutil.copytree(encoder_folder, tmp_path / "other")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "custom"}))
    with pytest.raises(TrainingError, match="bert, roberta"):
        Transformer(load_pretrained(str(folder)))
