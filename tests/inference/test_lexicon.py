import numpy as np
import pytest

from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.model.upgrade import _Format1Lexicon
from rulefuse.training.networks.pretrained import load_pretrained


@pytest.fixture
def lexicon(encoder_folder):
    return Lexicon.shared(load_pretrained(str(encoder_folder)).lexicon)


def test_models_of_one_encoder_share_one_table(lexicon, encoder_folder):
    assert Lexicon.shared(load_pretrained(str(encoder_folder)).lexicon) is lexicon


def test_a_span_of_words_covers_all_their_pieces_and_no_marker(lexicon):
    vectors, spans = lexicon.piece_vectors(["my", "card", "成", "都"], [(0, 1), (1, 2), (1, 4)])
    assert len(vectors) == 7
    assert spans == [(1, 2), (2, 4), (2, 6)]


def test_a_span_beyond_what_the_encoder_reads_is_empty(lexicon):
    vectors, spans = lexicon.piece_vectors(["balance"] * 100, [(99, 100)])
    assert (len(vectors), spans) == (128, [(0, 0)])


def test_emoji_are_told_apart(lexicon):
    up, down = lexicon.word_vectors(["👍", "👎"])
    assert not np.allclose(up, down)


def test_a_lexicon_of_format_1_reads_as_it_did(lexicon, encoder_folder):
    files = load_pretrained(str(encoder_folder)).lexicon
    thai = ["ฉั", "น"]
    assert len(_Format1Lexicon.shared(files).piece_vectors(thai, [])[0]) == 4
    assert len(lexicon.piece_vectors(thai, [])[0]) == 3
