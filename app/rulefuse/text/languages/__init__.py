"""What Rulefuse knows of a language's words. Each language is one model-written TOML file beside this one.

A list in such a file is one string, with commas between its entries.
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
# Well above the share of one language's sentences that look like its neighbour's.
_LEAST_SHARE = 0.2
_VOTERS = 1_000


@dataclass(frozen=True, eq=False)
class Language:
    """`stop_words` have no accents. `small_talk` has the phrases of each kind, as they are written.

    `grammar` is the source that `text/grammar.py` compiles.
    """

    code: str
    stop_words: frozenset[str]
    small_talk: dict[str, list[Phrase]]
    grammar: dict[str, Any]


@cache
def language(code: str) -> Language:
    data = tomllib.loads(files(__package__).joinpath(f"{code}.toml").read_text(encoding="utf-8"))
    return Language(
        code,
        frozenset(unaccented(word) for (word,) in phrases(data["stop_words"])),
        {kind: phrases(text) for kind, text in data["small_talk"].items()},
        data["grammar"],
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
    votes = Counter(likeliest(known, list(map(unaccented, words))) for words in voters)
    found = [one.code for one, count in votes.most_common() if one and count > _LEAST_SHARE * len(voters)]
    return tuple(found) or (code_of(tag),)


def likeliest(among: Sequence[Language], words: Sequence[str]) -> Language | None:
    """The one with more stop words than any other in these unaccented words."""
    counts = [sum(word in one.stop_words for word in words) for one in among]
    return among[counts.index(max(counts))] if counts.count(max(counts)) == 1 else None


def phrases(text: str) -> list[Phrase]:
    return [tuple(token.word for token in tokenize(entry)) for entry in text.split(",")]
