import random
import string
import unicodedata

import pytest

from rulefuse.text import tokenize, tokenizer


def words(text, language="en"):
    return [token.word for token in tokenize(text, language)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Show me (cheap) one-way flights, please!", "show me cheap one way flights please"),
        ("We’re we're we`re we´re 'quoted' dogs'", "we're we're we're we're quoted dogs"),
        ("3.5 1,000 10:30 10:30am. 5, 6", "3.5 1,000 10:30 10:30am 5 6"),
        ("c++ f# $5 50% a&b @home 24/7 2*3 €4", "c + + f # $ 5 50 % a & b @ home 24 / 7 2 * 3 € 4"),
        ("8 - 5 8-5 pre- and −3 to -5", "8 - 5 8 5 pre and - 3 to - 5"),
        ("Mail Jo.O'Neil+x@mail-1.example.com.", "mail jo.o'neil+x@mail-1.example.com"),
        (
            "(see https://example.com/a_(b)?c=1), or WWW.example.org!",
            "see https://example.com/a_(b)?c=1 or www.example.org",
        ),
        ("我想去成都玩 iPhone很好", "我 想 去 成 都 玩 iphone 很 好"),
        ("ｺｰﾋｰがいい", "コ ー ヒ ー が い い"),
        ("กินข้าว", "กิ น ข้ า ว"),
        ("서울에 가요", "서울에 가요"),
        ("मुझे किताब चाहिए।", "मुझे किताब चाहिए"),
        ("yes🎉🎉 🇩🇪🇫🇷 👍🏽 ❤️", "yes 🎉 🎉 🇩🇪 🇫🇷 👍 ❤"),
        ("ＦＵＬＬ ﬁne Straße ΟΔΟΣ cafe\u0301", "full fine strasse οδοσ café"),
        ("Fahr\u00adkarte a\u00a0b\u200bc", "fahrkarte a b c"),
        ("Acme™ 1½ 1 1/2", "acme tm 1 1 / 2 1 1 / 2"),
        ("٣٫٥ ١٬٠٠٠ مرحـــبا ג׳ירפה", "٣.٥ ١,٠٠٠ مرحبا ג'ירפה"),
        ("a\0b\ud800c", "a b c"),
        ("", ""),
        (" ??? … “” ", ""),
    ],
)
def test_text_is_cut_into_words(text, expected):
    assert words(text) == expected.split()


def test_a_joined_emoji_is_one_word():
    assert [(token.start, token.end) for token in tokenize("👨‍👩‍👧!")] == [(0, 5)]


@pytest.mark.parametrize("language", ["tr", "tr-TR", "az"])
def test_case_follows_the_language(language):
    assert words("IRMAK İzmir I\u0307zmir", language) == ["ırmak", "izmir", "izmir"]
    assert words("IRMAK", language) == ["ırmak"]
    assert words("IRMAK İzmir") == ["irmak", "izmir"]


def test_offsets_are_into_the_text_as_sent():
    text = "🎉 ﬁne… cafe\u0301 İstanbul ㍿"
    cut = [text[token.start : token.end] for token in tokenize(text)]
    assert cut == ["🎉", "ﬁne", "cafe\u0301", "İstanbul", *"㍿" * 4]


def test_the_ascii_shortcut_agrees_with_the_general_path():
    rng = random.Random(0)
    characters = string.printable + "\0\x1c" + "aB1 -'.," * 8
    for _ in range(5000):
        text = "".join(rng.choices(characters, k=rng.randint(0, 12)))
        assert tokenize(text) == tokenize(text + " é")[:-1], text


def test_any_text_gives_ordered_words_that_ignore_unicode_form():
    rng = random.Random(0)
    characters = "aZ1 '-.@/:ßİǅﬁ½①成ｶﾞ\u0301\u0e33ก\u200d\ufe0f👍🏽🇩\0\ud800한ᄀ\u1161’"
    for _ in range(5000):
        text = "".join(rng.choices(characters, k=rng.randint(1, 8)))
        tokens = tokenize(text)
        assert all(0 <= token.start < token.end <= len(text) for token in tokens), text
        assert [token.start for token in tokens] == sorted(token.start for token in tokens)
        assert all(token.word.encode() and " " not in token.word for token in tokens)
        assert words(unicodedata.normalize("NFD", text)) == words(text), text


@pytest.mark.parametrize("language", ["en", "tr"])
def test_the_bare_words_are_those_of_the_tokens(language):
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices([*"aI1 .-'`$@é", "WWW.", "x://", "b.org"], k=8))
        assert tokenizer.words(text, language) == words(text, language)
