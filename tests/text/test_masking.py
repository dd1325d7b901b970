import random
import re

import pytest

from rulefuse.text.masking import mask


def shape(text):
    return re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "0", text))


@pytest.mark.parametrize(
    "value",
    [
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111,1111,1111,1111",
        "security code 737",
        "张三@example.cn",
        "378282246310005",
        "2019-2020-1111-2222",
        "DE89 3704 0044 0532 0130 00",
        "gb82west12345698765432",
        "FR14 2004 1010 0505 0001 3M02 606",
        "+1 (212) 555-0123",
        "06.12.34.56.78",
        "030 / 123 01 23",
        "555‑0123",
        "٠٥٠١٢٣٤٥٦٧",
        "acct12345678",
        "CVV: 123",
        "Jo.O'Neill+shop@mail.example.org",
        "jürgen@müller.de",
    ],
)
def test_a_personal_value_is_replaced_by_one_of_its_shape(value):
    text = f"it is {value}, thanks"
    masked = mask(text)
    assert (masked[:6], masked[-8:], shape(masked)) == ("it is ", ", thanks", shape(text))
    assert not any(part in masked for part in re.findall(r"\d{3,}|\w{4,}(?=.*@)|(?<=@)\w+", value))
    assert mask(masked) == masked != text


@pytest.mark.parametrize(
    "text",
    [
        "2 rooms from 2027-03-01 to 14.03.2027 at 10:30",
        "open 09.00 - 17.30 in 2026/2027?",
        "send $1,250,000.50 or 12000 euros",
        "order 123456 on flight BA2490 @ gate 12",
        "hi @support",
    ],
)
def test_dates_amounts_and_short_numbers_stay(text):
    assert mask(text) == text


def test_the_result_does_not_depend_on_the_real_value():
    draw = random.Random(0)
    assert len({mask(f"card {draw.randrange(10**15, 10**16)} is lost") for _ in range(200)}) == 1


def test_a_sentence_without_spaces_keeps_its_words_around_an_address():
    masked = mask("請求書をjoanna@example.comに送って")
    assert re.fullmatch(r"請求書を[a-z]{6}@[a-z]{7}\.comに送って", masked)
    assert "joanna" not in masked
