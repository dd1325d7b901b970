import random
from datetime import datetime
from decimal import Decimal

import orjson
import pytest

from rulefuse.values import KINDS, find_values, in_digits, local_time, resolve, samples_of
from rulefuse.values.region import region_of
from rulefuse.values.wordfiles import terms

TUESDAY = local_time(datetime.fromisoformat("2022-03-15T09:00:00+01:00"), "Europe/Berlin")
LANGUAGES = ["en", "de", "es", "fr", "pt"]

# A kind, a message with its values in brackets, and what each comes to.
CASES = {
    "en": """
        number | [1,200] or [-5] or [fifty two] or [.5] | 1200; -5; 52; 0.5
        number | [two hundred and five thousand three hundred] | 205300
        number | between [one hundred] and [two hundred] | 100; 200
        number | [2.5 million], [5k], [half a dozen], [three point one four] | 2500000; 5000; 6; 3.14
        number | [1 1/2] cups or [five and a quarter] | 1.5; 5.25
        number | [250]g of flour for $[42] | 250; 42
        number | which one is the mp3 from 5pm on the 3rd |
        ordinal | the [second] or [21st] or [thirty-first] | 2; 21; 31
        percent | [15%] or [ten per cent] | 15; 10
        money | [$50], [40€], [fifty bucks] or [£1.5m] | 50 USD; 40 EUR; 50 USD; 1500000 GBP
        money | a [$20] fee, not [A$20] | 20 USD; 20 AUD
        money | [5 dollars and 20 cents], [3 euros 50], [50 pesos] | 5.2 USD; 3.5 EUR; 50 None
        money | 2 [$50] bills, all 5, try 10 | 50 USD
        date | [next Friday] or [this Friday] or [last Friday] | 2022-03-25; 2022-03-18; 2022-03-11
        date | on the [22nd of Apr], [2024-01-05] or [3/4/85] | 2022-04-22; 2024-01-05; 1985-03-04
        date | the [day after tomorrow], [3 weeks ago], [in 2 months] | 2022-03-17; 2022-02-22; 2022-05-15
        date | [Friday the 13th], the [end of the month] | 2022-05-13; 2022-03-31
        date | since [Monday], [first Monday of June], [Good Friday] | 2022-03-14; 2022-06-06; 2022-04-15
        date | [next Friday] at 5pm, or [Sat] morning | 2022-03-25; 2022-03-19
        date | for 2 nights from the [3rd], or send it on [May 5] to 2 people | 2022-04-03; 2022-05-05
        datetime | at [8 tomorrow morning] | 2022-03-16T08:00:00+01:00
        datetime | for [2 nights from the 3rd] | 2022-04-03 2022-04-05 day
        date | [in 4 business days] | 2022-03-21
        date | [Friday week], the second to [last day of March] | 2022-03-25; None
        money | [1 500 000 dollars], a 4K [500 dollar] TV | 1500000 USD; 500 USD
        money | 1 million [200 dollars], 2 dozen [5 dollar] bills | None; 5 USD
        money | on March 3 [500 000 dollars] | 500000 USD
        date | I paid 5k [12 days ago] | 2022-03-03
        number | [a thousand] [500] times | 1000; 500
        date | from the [16th] to the [22nd of April] | 2022-04-16; 2022-04-22
        date | [31 February] or [2023-02-29] or [32 May] | None; None; None
        date | may I sit on the 2nd floor, 24/7 |
        time | [5pm], [12 am], [20 to 2], [quarter to 12 pm] | 17:00; 00:00; 13:40; 11:45
        time | at [5] please, or [in 2 hours], or [half past nine at night] | 17:00; 11:00; 21:30
        time | from [5] to [7pm], or tomorrow morning at [8] | 17:00; 19:00; 08:00
        time | [5pm EST] | 22:00
        time | at 5 shops, 25:00, 15 am, until 7 May, now |
        datetime | [tomorrow at 5pm] | 2022-03-16T17:00:00+01:00
        datetime | [in two weeks at noon] | 2022-03-29T12:00:00+02:00
        datetime | [March 27 at 2:30 am] | 2022-03-27T03:30:00+02:00
        datetime | [tonight at 1] | 2022-03-16T01:00:00+01:00
        datetime | [last month], [from May 1 to 7] | 2022-02-01 2022-03-01 month; 2022-05-01 2022-05-08 day
        datetime | [this weekend], the [last 3 days] | 2022-03-19 2022-03-21 day; 2022-03-12 2022-03-15 day
        datetime | [from Friday to Monday] | 2022-03-18 2022-03-22 day
        datetime | [Friday 9-5pm] | 2022-03-18T09:00:00+01:00 2022-03-18T17:00:00+01:00 hour
        datetime | [from January to today] | 2022-01-01 2022-03-16 day
        datetime | good morning, [in 99999 years] | None
        duration | [an hour and a half], [2 days and 3 hours] | 5400 hour; 183600 hour
        email | write to [Jo@Example.com]. | Jo@example.com
        url | see [www.Example.com/A] or [example.org], ok.it works | https://www.example.com/A; https://example.org
        phone | [(415) 555-2671] or [+44 20 7946 0958] | +14155552671; +442079460958
        phone | 2024-01-05, 192.168.10.100, $123456789, order 1234567 |
        phone | [415.555.2671], not 2022-13-01 | +14155552671
        datetime | I spent 500 [last month] | 2022-02-01 2022-03-01 month
        datetime | since [January], [past week] | 2022-01-01 2022-02-01 month; 2022-03-08 2022-03-15 day
        datetime | this may be wrong, my name is April, sort code 20-12-34, I take the second |
        datetime | reschedule from [March 20] to [March 18] | 2022-03-20; 2022-03-18
        datetime | change [5pm] to [3pm] | 17:00; 15:00
        datetime | [mon-fri], [jan-feb 2023] | 2022-03-21 2022-03-26 day; 2023-01-01 2023-03-01 month
        datetime | [10 to 11am] | 2022-03-15T10:00:00+01:00 2022-03-15T11:00:00+01:00 hour
        datetime | [Wednesday at 5pm next week] | 2022-03-23T17:00:00+01:00
        datetime | [2022-03-20 14:00:00+05:30] | 2022-03-20T14:00:00+05:30
        date | from [Monday] to [Friday] | 2022-03-21; 2022-03-25
        date | from [March 10] to [March 20] | 2022-03-10; 2022-03-20
        date | on [5 May] I paid; I ordered 3 may I return one | 2022-05-05
        date | 1/2 cup, ½, in May 3 payments failed |
        date | $20 [March 30], [5 May 85], [Sept. 5] | 2022-03-30; 1985-05-05; 2022-09-05
        date | [last Christmas], [Monday 10], the [first of the month] | 2021-12-25; 2022-03-21; 2022-04-01
        datetime | [5th Sept '21] or [May '23] | 2021-09-05; 2023-05-01 2023-06-01 month
        date | the [5th] or [6th of June] | 2022-06-05; 2022-06-06
        time | table for 4 tonight, from 10 to 2, priced at 20, it takes 20 minutes to 1 hour |
        time | an alarm for [7] tomorrow morning, or at [9p], or at [0800] | 07:00; 21:00; 08:00
        time | [5pm UTC+2], [3pm GMT-5], [10am JST], [5pm London time] | 16:00; 21:00; 02:00; 18:00
        money | 2 pounds of apples, I weigh 180 pounds, a euro account, 1080p |
        money | [20 pounds] of my savings, [a dollar] | 20 GBP; 1 USD
        number | [two grand], [3 million and a half], the twenty-first | 2000; 3500000
        duration | give me a second, twice a week, [1h 30m], [one night] | 5400 minute; 86400 day
        datetime | [tomorrow at 5] or [tomorrow at 8] | 2022-03-16T17:00:00+01:00; 2022-03-16T08:00:00+01:00
        datetime | [tomorrow night at 1] | 2022-03-17T01:00:00+01:00
        datetime | [15-Aug-2022] or [Aug-15-22] or [2022-Aug-15] | 2022-08-15; 2022-08-15; 2022-08-15
        datetime | the [day after Christmas], [in two weeks on Friday] | 2022-12-26; 2022-04-01
        datetime | the week after [Christmas], the second [Monday] or [4 July] 1776 | None; None; None
        datetime | the [first ten days of May] | 2022-05-01 2022-05-11 day
        datetime | the [1990s] | 1990-01-01 2000-01-01 year
        datetime | [next 4 business days], [2023-H2] | 2022-03-16 2022-03-22 day; 2023-07-01 2024-01-01 month
        datetime | [from 10am for 2 hours] | 2022-03-15T10:00:00+01:00 2022-03-15T12:00:00+01:00 minute
        money | [12 500 euros], [35 k€], [40 NIS] | 12500 EUR; 35000 EUR; 40 ILS
        money | on March 3 [500 dollars], 2 [100 dollar] bills | 500 USD; 100 USD
        date | [Monday] or [Thursday next week], a [Friday] in June | 2022-03-21; 2022-03-24; None
        datetime | [Tuesday the 11th of next month] or [next year May 5] | 2022-04-11; 2023-05-05
        datetime | [January 4 to 22, 2017] | 2017-01-04 2017-01-23 day
        time | [half an hour before noon], or for 2 hours after [5pm] | 11:30; 17:00
        datetime | an alarm for [nine minutes from now] | 2022-03-15T09:09:00+01:00
        datetime | [Q1 next year] | 2023-01-01 2023-04-01 quarter
        datetime | [next week from Monday to Wednesday] | 2022-03-21 2022-03-24 day
        datetime | [3 years ago today], or I start in [May 2023] | 2019-03-15; 2023-05-01 2023-06-01 month
        money | twelve [fifty dollars], [a dollar and a half] | None; 1.5 USD
        number | [three fifths], [one eighth], [one half] | 0.6; 0.125; 0.5
        number | [2] or [3 million], [2]^[8] | None; 3000000; None; None
        number | [4] out of [5], [2] [500] ml bottles, [one] third party | 4; 5; 2; 500; 1
        number | the cheaper one, not the number [one] | 1
        phone | on [four one five double five five two six seven one] | +14155552671
    """,
    "sv": "date | [3/4/2022] | 2022-04-03",
    "fr-CA": "date | [3/4/2022] | 2022-04-03",
    "hu": "date | [3/4/2022] vagy [3/4] | 2022-04-03; 2023-03-04",
    "en-GB": """
        date | [3/4/2022] or [4/25/2022] | 2022-04-03; 2022-04-25
        phone | [020 7946 0958] | +442079460958
    """,
    "en-CA": "money | [$5], [5 dollars], [US$5] | 5 CAD; 5 CAD; 5 USD",
    "de": """
        money | [12 Euro] fünfzig | None
        datetime | [morgen Mittag um 1] | 2022-03-16T13:00:00+01:00
        number | [1.200], [1,5], [1.5], [12 500] | 1200; 1.5; 1.5; 12500
        number | ein Auto für [fünfzehntausendzweihundertdreiundvierzig] | 15243
        money | [1.200,50 €] oder [fuenfzig Euro] | 1200.5 EUR; 50 EUR
        date | guten Morgen, am [3. Mai], [22.04.] oder [heute] Morgen | 2022-05-03; 2022-04-22; 2022-03-15
        time | um [halb drei], [8 Uhr], [8 Uhr abends], [17.30 Uhr] | 14:30; 08:00; 20:00; 17:30
        datetime | [Freitagabend um 8] | 2022-03-18T20:00:00+01:00
        datetime | jeden [Morgen um 10] | 10:00
        money | [50,- €] | 50 EUR
        time | morgen um [3], um [19 Uhr] 12 Leute | 15:00; 19:00
        date | ich bin [Freitag] da, hier ist August | 2022-03-18
        datetime | [vom 1. bis 7. Mai] | 2022-05-01 2022-05-08 day
        date | am [sechsten neunten], bis [morgen], am Morgen | 2022-09-06; 2022-03-16
        datetime | [Freitag, 25. um 4], [Ostern nächstes Jahr] | 2022-03-25T16:00:00+01:00; 2023-04-09
    """,
    "es-MX": """
        datetime | el vuelo de [mañana], el [17 del 11] | 2022-03-16; 2022-11-17
        datetime | el [pasado 3 de marzo] | 2022-03-03
        datetime | el [viernes 25 a las 4] | 2022-03-25T16:00:00+01:00
        datetime | la [última semana de julio] | 2022-07-25 2022-08-01 week
        datetime | [2 días a partir de ahora] | 2022-03-17
        date | el [martes 12], el [último día del mes pasado] | 2022-04-12; 2022-02-28
        money | [siete con cincuenta euros], [1,500 pesos] | 7.5 EUR; 1500 MXN
        number | [tres cuartos], [tres veinteavos], [mil quinientos millones] | 0.75; 0.15; 1500000000
        number | reservar [tres] cuartos, [dos] cuartos, [dos] con [tres] niños | 3; 2; 2; 3
        money | [diez euros] con cinco, [diez euros con treinta] | None; 10.3 EUR
        money | [diez euros] con cinco personas | 10 EUR
        money | [$200] o [dos mil quinientos treinta y cinco pesos] | 200 MXN; 2535 MXN
        date | [mañana] por la mañana o el [lunes que viene] | 2022-03-16; 2022-03-21
        time | a la [una menos cuarto] o a las [cinco y media de la tarde] | 12:45; 17:30
        time | a la [una] | 13:00
        money | [1'500.000 pesos], [$2´300,000.50] | 1500000 MXN; 2300000.5 MXN
        money | [3 mil 500 pesos], [1 millón 200 mil 500 pesos] | 3500 MXN; 1200500 MXN
        money | [15'50 euros], [1.200'5 €], [dos mil 50 pesos] | 15.5 EUR; 1200.5 EUR; 2050 MXN
        money | [millón y medio de pesos] | 1500000 MXN
        date | de [hoy en ocho], [antes de anteayer] | 2022-03-22; 2022-03-12
        time | a las [nueve y tres cuartos de la noche] | 21:45
        time | [un cuarto para las 5] | 16:45
        time | dos cuartos para las [5 de la tarde] | 17:00
        time | a las [9'30] | 09:30
        duration | [2 días] y tres cuartos, [2 días] y un cuarto doble | 172800 day; 172800 day
        date | [hoy] en ocho o doce cuotas | 2022-03-15
        number | [mil] y media hora | 1000
        datetime | un cuarto para dos en Santo Domingo |
    """,
    "fr": """
        number | [quatre-vingt-dix-sept], [soixante et onze], [1 200,5] | 97; 71; 1200.5
        number | [une] | 1
        datetime | [demain à 17h30], quatre-vingt-dix-sept | 2022-03-16T17:30:00+01:00
        date | [jeudi en huit], [mardi en huit], [demain en quinze] | 2022-03-24; 2022-03-22; 2022-03-30
        date | [demain] en huit exemplaires | 2022-03-16
        datetime | [jeudi en huit à 15h] | 2022-03-24T15:00:00+01:00
        date | le [5 sept], [il y a trois jours] | 2022-09-05; 2022-03-12
        time | cet après-midi pendant 2 heures, à [midi moins le quart] | 11:45
        time | à [neuf heures trois quarts du soir] | 21:45
        time | à [dix heures un quart] | 10:15
        time | à [15h] un quart d'heure | 15:00
        date | [lundi en huit] avant midi | 2022-03-28
        duration | pendant [deux heures et trois quarts] | 9900 hour
        time | 2 heures de retard, le soir à [8h] | 20:00
        datetime | les [3 derniers mois] | 2021-12-15 2022-03-15 day
        datetime | [vendredi 25 à 16h] ou le [lendemain de Noël] | 2022-03-25T16:00:00+01:00; 2022-12-26
        datetime | le [17 du 11], [du 4 au 22 ce mois] | 2022-11-17; 2022-03-04 2022-03-23 day
        number | [trois quarts], [un virgule cinq], [mille et un] | 0.75; 1.5; 1001
        money | [2,5 M€], [5 dollars et 20 cents] | 2500000 EUR; 5.2 USD
        date | [lundi d'il y a deux semaines], [avant-avant-hier] | 2022-02-28; 2022-03-12
        date | l'avant-[dernier jour de mars] | None
        money | [2 Mds d'euros] | 2000000000 EUR
    """,
    "pt-BR": """
        datetime | a [terceira semana deste mês], na [6ª feira] | 2022-03-14 2022-03-21 week; 2022-03-18
        datetime | [amanhã de madrugada] | 2022-03-16T00:00:00+01:00 2022-03-16T06:00:00+01:00 hour
        number | [três onze avos] não, [dois] quartos, meus [dois] avós | 0.2727272727272727; 2; 2
        date | de [hoje a oito], [depois de depois de amanhã] | 2022-03-22; 2022-03-18
        time | às [14h] um quarto de casal | 14:00
        datetime | [do meio-dia às 14h] | 2022-03-15T12:00:00+01:00 2022-03-15T14:00:00+01:00 hour
        money | [2 mil 500 reais] | 2500 BRL
        money | [dez reais e cinquenta], [R$ 2,5 mi] | 10.5 BRL; 2500000 BRL
        money | [R$ 1.200,50] ou [cento e vinte e cinco reais] | 1200.5 BRL; 125 BRL
        datetime | segunda via, [sexta às 5 da tarde] | 2022-03-18T17:00:00+01:00
        date | dia [5] às 10, na [segunda] às 9, na segunda tentativa | 2022-04-05; 2022-03-21
        datetime | [das 9 às 17h] | 2022-03-15T09:00:00+01:00 2022-03-15T17:00:00+01:00 hour
    """,
    "it": "money | [5 mila euro] | 5000 EUR",
    "fa": "date | [۱۴۰۱/۰۱/۱۵] | None",
    "ja": """
        date | 予約は[2024-01-05]です | 2024-01-05
        money | 合計[１，２００円]です | 1200 JPY
        money | [3万5000円] | 35000 JPY
        date | [2022年3月20日]に | 2022-03-20
    """,
    "ar": "number | أريد [٢٥٠] | 250",
    "xx": "datetime | [2022-03-16T17:00Z] | 2022-03-16T17:00:00+00:00",
}


def brief(resolved):
    if resolved is None:
        return "None"
    return " ".join(str(value) for key, value in resolved.items() if key not in ("type", "alternatives"))


@pytest.mark.parametrize(
    ("language", "line"),
    [(tag, line.strip()) for tag, text in CASES.items() for line in text.strip().splitlines()],
)
def test_values_are_found_and_resolved(language, line):
    kind, marked, expected = (part.strip() for part in line.split("|"))
    text = shown = marked.replace("[", "").replace("]", "")
    found = [value for value in find_values(text, language) if value.kind == kind]
    for value in reversed(found):
        shown = f"{shown[: value.start]}[{shown[value.start : value.end]}]{shown[value.end :]}"
    assert shown == marked
    resolved = (resolve(text, value.start, value.end, language, TUESDAY, [kind]) for value in found)
    assert "; ".join(map(brief, resolved)) == expected


def whole(text, *kinds, language="en", now=TUESDAY):
    return resolve(text, 0, len(text), language, now, kinds)


def test_the_next_reading_comes_first_and_the_others_follow():
    assert whole("Friday") == {"type": "date", "value": "2022-03-18", "alternatives": ["2022-03-11"]}
    assert whole("at 5") == {"type": "time", "value": "17:00", "alternatives": ["05:00"]}
    assert whole("tomorrow") == {"type": "date", "value": "2022-03-16"}
    assert "alternatives" not in whole("next Tuesday morning")
    assert whole("29 February")["value"] == "2024-02-29"


def test_hours_count_on_the_clock_across_midnight_and_summer_time():
    def at(now, text, *kinds):
        return whole(text, *kinds, now=local_time(datetime.fromisoformat(now), "America/New_York"))["value"]

    assert at("2022-11-05T12:00:00-04:00", "in 24 hours", "time") == "2022-11-06T11:00:00-05:00"
    assert at("2026-11-01T06:30:00Z", "in 10 minutes", "datetime") == "2026-11-01T01:40:00-05:00"
    assert at("2022-03-15T16:00:00-04:00", "at 3") == "15:00"
    assert at("2022-03-15T23:00:00-04:00", "at 5") == "05:00"
    assert at("2022-12-31T23:30:00-05:00", "tonight at 1") == "2023-01-01T01:00:00-05:00"
    assert at("2023-01-01T00:30:00-05:00", "tonight at 1") == "2023-01-01T01:00:00-05:00"


def test_a_date_takes_one_weekday_so_that_a_row_of_them_costs_no_more():
    text = "monday " * 20 + "the 21st"
    last = [value for value in find_values(text, "en") if value.kind == "date"][-1]
    assert text[last.start : last.end] == "monday the 21st"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("send 12 500 euros", "500 euros"),
        ("next Friday", "Friday"),
        ("twenty five", "five"),
        ("5 May", "May"),
    ],
)
def test_a_span_that_cuts_a_value_has_none(text, words):
    start = text.index(words)
    assert resolve(text, start, start + len(words), "en", TUESDAY) is None


def test_a_bare_answer_is_the_kind_that_is_expected():
    assert whole("5") == {"type": "number", "value": 5}
    assert whole("5", "time")["value"] == "17:00"
    assert whole("5", "date")["value"] == "2022-04-05"
    assert whole("5", "money") == {"type": "money", "value": 5, "currency": None}
    assert whole("tomorrow", "money")["type"] == "date"
    assert [whole(text) for text in ("May", "a", "Boston", "1" * 30)] == [None] * 4


def test_only_spelt_numbers_are_rewritten_in_digits():
    words = ["fifty two", "1,200", "5k", "tomorrow"]
    assert [in_digits(text, whole(text)) for text in words] == ["52", "1,200", "5000", "tomorrow"]


def test_now_keeps_its_offset_unless_it_only_names_an_instant():
    def tomorrow(now):
        return whole("tomorrow at noon", now=local_time(datetime.fromisoformat(now), "Asia/Tokyo"))["value"]

    assert tomorrow("2022-03-15T23:00:00Z") == "2022-03-17T12:00:00+09:00"
    assert tomorrow("2022-03-15T23:00:00-05:00") == "2022-03-16T12:00:00-05:00"


@pytest.mark.parametrize("language", ["en", "en-IN", "de", "de-CH", "fr", "pt-PT", "ru"])
def test_a_number_comes_back_from_its_regional_format(language):
    from babel.numbers import format_decimal

    rng = random.Random(0)
    for _ in range(50):
        number = Decimal(rng.randrange(-(10**9), 10**9)) / 10 ** rng.randrange(7)
        text = format_decimal(number, locale=region_of(language).locale, decimal_quantization=False)
        assert whole(text, language=language) == {"type": "number", "value": float(number)}, text


@pytest.mark.parametrize("language", [*LANGUAGES, "ja"])
def test_any_mix_of_value_words_resolves_or_not_without_failing(language):
    rng = random.Random(0)
    words = list(
        {(category, form[0]): form.lstrip("+") for category, _, form in terms(region_of(language))}.values()
    )
    odd = [
        "0",
        "5",
        "24",
        "31",
        "2020",
        "9" * 18,
        "9" * 5000,
        ".5",
        "3/4",
        "⅟",
        "²",
        "-",
        ".",
        "9999-12-31",
        "24:00",
    ]
    samples = [text for kind in KINDS for text in samples_of(kind, language)]
    for _ in range(300):
        parts = (rng.choice(rng.choice([words, odd, samples])) for _ in range(rng.randint(1, 6)))
        text = rng.choice([" ", " ", ""]).join(parts)
        for kind, start, end, *_ in find_values(text, language):
            assert 0 <= start < end <= len(text)
            orjson.dumps(resolve(text, start, end, language, TUESDAY, [kind]))
