"""What Rulefuse knows of a language's words. Each has two model-written files beside this one.

The TOML file has word lists, each one string with commas between its entries. The rule file marks clauses.
"""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from rulefuse.text.accents import unaccented
from rulefuse.text.tokenizer import tokenize

Phrase = tuple[str, ...]

CODES = ("en", "de", "es", "fr", "pt")

_LONG_CODES = {"eng": "en", "deu": "de", "ger": "de", "spa": "es", "fra": "fr", "fre": "fr", "por": "pt"}
# Both are above the share of one language's sentences that look like another's. The first is of all
# sentences, and the second of those that look like any.
_FOREIGN_SHARE, _LEAST_SHARE = 0.2, 0.12
_VOTERS = 1_000


@dataclass(frozen=True, eq=False)
class Language:
    """`stop_words` have no accents. `small_talk` has the phrases of each kind, as they are written;
    `set_phrases` has those among them that mean the same.

    `actions` and `spelling` are the sources that `rulefuse.clauses` compiles.
    """

    code: str
    stop_words: frozenset[str]
    non_answers: list[Phrase]
    small_talk: dict[str, list[Phrase]]
    set_phrases: dict[str, list[Phrase]]
    value_cues: dict[str, list[Phrase]]
    actions: dict[str, Any]
    spelling: dict[str, Any]


@cache
def language(code: str) -> Language:
    data = tomllib.loads(files(__package__).joinpath(f"{code}.toml").read_text(encoding="utf-8"))
    same, talk, cues = (
        {key: phrases(text) for key, text in data[table].items()}
        for table in ("set_phrases", "small_talk", "value_cues")
    )
    return Language(
        code,
        frozenset(unaccented(word) for (word,) in phrases(data["stop_words"])),
        phrases(data["non_answers"]),
        {kind: same.get(kind, []) + others for kind, others in talk.items()},
        same,
        cues,
        data["actions"],
        data["spelling"],
    )


def code_of(tag: str) -> str:
    """`pt` for `pt-BR`."""
    code = tag.lower().replace("_", "-").split("-")[0]
    return _LONG_CODES.get(code, code)


def languages_of(tag: str, sentences: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Those that a project is written in, commonest first. It may have several, or have left `tag` unset."""
    if code_of(tag) not in CODES:
        return ()
    known = [language(code) for code in CODES]
    voters = sentences[:: len(sentences) // _VOTERS + 1]
    ballots = (likeliest(known, list(map(unaccented, words))) for words in voters)
    votes = Counter(tied[0].code for tied in ballots if len(tied) == 1)
    own = code_of(tag)
    if votes.total() - votes[own] <= _FOREIGN_SHARE * len(voters):
        return (own,)
    found = [code for code, count in votes.most_common() if count > _LEAST_SHARE * votes.total()]
    # English is also what a project says when nobody set its language.
    return tuple(found if own == "en" or own in found else [own, *found])


def likeliest(among: Sequence[Language], words: Sequence[str]) -> list[Language]:
    """Those with the most stop words in these unaccented words."""
    counts = [sum(word in one.stop_words for word in words) for one in among]
    return [one for one, count in zip(among, counts, strict=True) if count == max(counts)]


def phrases(text: str) -> list[Phrase]:
    return [tuple(token.word for token in tokenize(entry)) for entry in text.split(",")]
