"""An encoder must be given the pieces that its own tokenizer makes of the text."""

import numpy as np
import pytest
from tokenizers import Tokenizer

from rulefuse.errors import TrainingError
from rulefuse.inference.model.arrays import to_npy
from rulefuse.inference.model.features import Reader
from rulefuse.inference.model.lexicon import COMMON, SCALES, TABLE, TOKENIZER, Lexicon
from rulefuse.text import tokenize
from rulefuse.text.writing import write_out
from rulefuse.training.networks.pretrained import ENGLISH, MULTILINGUAL, _locate
from tests.support.patterns import compiled

# In lower case and without punctuation, which no network is shown.
TEXTS = {
    "English": "i can't find the 2 prizes",
    "German": "ich möchte 20 euro überweisen",
    "French": "j'ai déjà payé l'hôtel",
    "Vietnamese": "tôi muốn hủy đơn hàng",
    "Greek": "ποιος είναι ο λογαριασμός σας",
    "Russian": "где мой заказ",
    "Arabic": "أريد إلغاء طلبي",
    "Hebrew": "איפה ההזמנה שלי",
    "Hindi": "मेरा ऑर्डर कहाँ है",
    "Tamil": "எனது ஆர்டர் எங்கே",
    "Korean": "주문을 취소하고 싶어요",
    "Chinese": "我想买2台iphone手机",
    "Japanese": "明日の3時にコーヒーを注文したいです",
    "Thai": "ฉันต้องการสั่งน้ำดื่มจำนวน 2 ขวด",
    "Lao": "ຂ້ອຍຕ້ອງການນ້ຳດື່ມ",
    "Khmer": "ខ្ញុំចង់លុបចោលការបញ្ជាទិញ",
    "Burmese": "ကျွန်တော်မှာယူမှုကိုပယ်ဖျက်ချင်ပါတယ်",
}
FAMILIES = {"WordPiece": ENGLISH, "SentencePiece": MULTILINGUAL, "byte-level": "FacebookAI/roberta-base"}


def words_of(text):
    return [token.word for token in tokenize(text)]


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    """The encoder's own tokenizer, and our lexicon with a table in which a piece's vector is its number."""
    try:
        own = Tokenizer.from_file(str(_locate(FAMILIES[request.param], "tokenizer.json")))
    except TrainingError as error:
        pytest.skip(error.message)
    own.no_padding()
    size = own.get_vocab_size()
    files = {
        TOKENIZER: own.to_str().encode(),
        TABLE: to_npy(np.ones((size, 1), np.int8)),
        SCALES: to_npy(np.arange(size, dtype=np.float32)[:, None]),
        COMMON: to_npy(np.zeros(1, np.float32)),
    }
    return own, Lexicon(files)


@pytest.mark.parametrize("script", TEXTS)
def test_words_are_written_out_as_they_were(script):
    text, places = write_out(words_of(TEXTS[script]))
    assert text == TEXTS[script]
    assert len(places) == len(words_of(text))
    assert all(start < end for start, end in places)


def test_our_pieces_are_the_encoders_own(family):
    own, lexicon = family
    ours = {
        script: lexicon.piece_vectors(words_of(text), [])[0][:, 0].tolist() for script, text in TEXTS.items()
    }
    assert ours == {script: own.encode(text).ids for script, text in TEXTS.items()}


def test_a_word_that_the_encoder_knows_is_not_corrected(family):
    rules = compiled("")
    reader = Reader(rules, family[1], ["price"], states=False)
    assert reader.read(rules.scan(tokenize("prime prcie"))).words == ["prime", "price"]


def test_an_emoji_stands_apart_by_its_name():
    assert write_out(words_of("好👍好"))[0] == "好 thumbs up sign 好"
