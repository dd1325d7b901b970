import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel

from rulefuse.errors import TrainingError
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.networks.transformer import Transformer
from tests.support.encoder import PIECES


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "camembert", "mpnet", "distilbert"])
@pytest.mark.parametrize("first", [False, True], ids=["mean", "cls"])
def test_the_packed_forward_pass_equals_the_transformers_library(encoder_folder, tmp_path, family, first):
    torch.manual_seed(0)
    inner = "hidden_dim" if family == "distilbert" else "intermediate_size"
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, inner: 24}
    reference = AutoModel.from_config(AutoConfig.for_model(family, vocab_size=len(PIECES), **sizes)).eval()
    for parameter in reference.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    reference.save_pretrained(tmp_path)
    shutil.copy(encoder_folder / "tokenizer.json", tmp_path)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first}))
    ids, lengths = torch.randint(5, len(PIECES), (4, 128)), torch.tensor([128, 1, 7, 40])
    with torch.no_grad():
        found, _ = Transformer(load_pretrained(str(tmp_path))).eval()(
            reference.get_input_embeddings()(ids), lengths
        )
        expected = [
            reference(row[None, :n]).last_hidden_state[0, : 1 if first else n].mean(0)
            for row, n in zip(ids, lengths, strict=True)
        ]
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=1e-4)


def test_another_architecture_is_refused_with_the_choices(encoder_folder, tmp_path):
    folder = shutil.copytree(encoder_folder, tmp_path / "other")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "custom"}))
    with pytest.raises(TrainingError, match="bert, roberta"):
        Transformer(load_pretrained(str(folder)))
