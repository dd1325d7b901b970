import random

import pytest

from rulefuse.inference.model.spelling import accenter, speller

spell = speller(["card", "balance", "cart", "transfer"], {"care"}.__contains__)


@pytest.mark.parametrize("typed", ["balnce", "ballance", "balanse", "blaance", "alance", "balance"])
def test_one_slip_is_mended(typed):
    assert spell(typed) == "balance"


@pytest.mark.parametrize("typed", ["care", "cart", "crd", "blnce", "alanceb", "card5"])
def test_real_words_short_words_codes_and_two_slips_stay(typed):
    assert spell(typed) == typed


def test_the_commoner_word_wins_a_tie():
    assert spell("carx") == "card"


def test_a_word_is_mended_exactly_when_a_known_one_is_a_slip_away():
    rng = random.Random(0)
    for _ in range(2000):
        known, typed = ("".join(rng.choices("abc", k=rng.randint(4, 5))) for _ in range(2))
        cuts = [(known[:i], known[i:]) for i in range(len(known) + 1)]
        slips = {a + letter + b[skip:] for a, b in cuts for letter in ("", *"abc") for skip in (0, 1)}
        slips |= {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}
        assert speller([known], lambda word: False)(typed) == (known if typed in slips else typed)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("envio", "envío"),
        ("préfere", "préféré"),
        ("ueber", "über"),
        ("رَصِيد", "رصيد"),
        ("esta", "esta"),
        ("está", "está"),
        ("bán", "bán"),
        ("other", "other"),
    ],
)
def test_a_word_gets_the_projects_accents(typed, read):
    known = ["envío", "préféré", "über", "رصيد", "está", "esta", "bạn"]
    assert accenter(known, {"bán"}.__contains__)(typed) == read
