import json
import random
import shutil

import pytest
from tokenizers import Tokenizer

from rulefuse.errors import TrainingError
from rulefuse.inference.model.lexicon import TOKENIZER, Lexicon
from rulefuse.training.networks.pretrained import ENGLISH, MULTILINGUAL, default_encoder, load_pretrained
from rulefuse.training.recipes import load_recipe


@pytest.mark.parametrize(
    ("language", "texts", "encoder"),
    [
        ("en", ["where is my card"] * 30 + ["is the café open"], ENGLISH),
        ("en-GB", [], ENGLISH),
        ("de", ["wo ist meine karte"], MULTILINGUAL),
        ("en", ["我的卡丢了"], MULTILINGUAL),
    ],
)
def test_the_language_and_the_words_pick_the_encoder(language, texts, encoder):
    assert default_encoder(language, texts) == encoder


def test_a_relative_path_is_never_read_as_a_folder(encoder_folder, monkeypatch):
    monkeypatch.chdir(encoder_folder.parent)
    with pytest.raises(TrainingError, match="Could not download"):
        load_pretrained(f"./{encoder_folder.name}")


def test_pickled_weights_are_not_read(encoder_folder, tmp_path):
    folder = shutil.copytree(encoder_folder, tmp_path / "pickled")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(TrainingError, match=r"has no model\.safetensors"):
        load_pretrained(str(folder))


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_corrupt_file_says_which_encoder_cannot_be_read(encoder_folder, tmp_path, name):
    folder = shutil.copytree(encoder_folder, tmp_path / "corrupt")
    (folder / name).write_bytes(b"not that")
    with pytest.raises(TrainingError, match="corrupt cannot be read"):
        load_pretrained(str(folder))


def test_large_is_default_with_a_larger_encoder_in_any_language():
    large, default = load_recipe("large"), load_recipe("default")
    assert (large.network, large.margin) == ("encoder", default.margin)
    assert default_encoder("en", ["hello"], large.encoder_size).endswith("/all-mpnet-base-v2")
    assert "multilingual-mpnet" in default_encoder("de", ["hallo"], large.encoder_size)


def test_an_encoders_prompt_stands_before_every_message_and_moves_the_spans(encoder_folder, tmp_path):
    folder = shutil.copytree(encoder_folder, tmp_path / "prompted")
    usage = {"prompts": {"query": "ab cd ", "document": "ef "}, "default_prompt_name": None}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(usage))
    plain, prompted = (Lexicon(load_pretrained(str(path)).lexicon) for path in (encoder_folder, folder))
    assert prompted.pieces(["my", "card"], [(1, 2)]) == plain.pieces(["ab", "cd", "my", "card"], [(3, 4)])
    assert len(prompted.pieces(["card"] * 100, [])[0]) == 128


def test_remembered_chunks_give_the_pieces_that_the_tokenizer_makes_of_the_whole_text(encoder_folder):
    files = load_pretrained(str(encoder_folder)).lexicon
    lexicon, tokenizer, rng = Lexicon(files), Tokenizer.from_buffer(files[TOKENIZER]), random.Random(0)
    known = ["my", "card", "lost", "don't", "4.50", "\u0301", "北", "京", "😀", "a" * 60, "a@b.de"]
    for _ in range(200):
        words = rng.choices(known, k=rng.choice([1, 3, 12, 128]))
        text, places = lexicon.write_out(words)
        whole = tokenizer.encode(text)
        ids, spans = lexicon.pieces(words, [(i, i + 1) for i in range(len(words))])
        assert ids == whole.ids
        for (start, end), span in zip(places, spans, strict=True):
            inside = [i for i, (first, last) in enumerate(whole.offsets) if first < end and start < last]
            assert list(range(*span)) == inside
