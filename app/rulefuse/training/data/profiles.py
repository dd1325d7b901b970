"""Reads off a project's examples how its intents are phrased. `inference/profiles.py` says what for."""

from collections import Counter
from collections.abc import Sequence

from rulefuse.data.example import Example
from rulefuse.inference.profiles import IntentProfile, Profiles, StoredProfiles
from rulefuse.text.actions import PRICE, Actions, actions
from rulefuse.text.clauses import Clause, Wording
from rulefuse.text.languages import language
from rulefuse.text.negation import negation_in
from rulefuse.text.tokenizer import tokenize
from rulefuse.training.data.corpus import Corpus
from rulefuse.training.data.items import Words

# Enough to tell an intent's profile by.
_EXAMPLES = 200
_STARTERS = 500
_UNDOING_SHARE = _ORDERS_SHARE = 1 / 3


def read_profiles(examples: Sequence[Example], corpus: Corpus) -> StoredProfiles:
    texts: dict[str | None, list[str]] = {label: [] for label in corpus.labels}
    for example in examples:
        texts.get(example.intent, []).append(example.text)
    for item in corpus.generated:
        texts[corpus.labels[item.labels[0]]].append(" ".join(item.words))
    names = {corpus.labels[item.labels[0]]: [" ".join(item.words)] for item in corpus.names}
    bare = Profiles(corpus.languages)
    light = frozenset(word for code in corpus.languages for word in language(code).stop_words) | bare.cues
    profiles = []
    starters: Counter[str] = Counter()
    for label in corpus.labels:
        chosen = texts[label][:: len(texts[label]) // _EXAMPLES + 1] + names.get(label, [])
        tokenized = ((text, tokenize(text, corpus.reader.rules.language)) for text in chosen)
        wordings = [bare.wording(text, tokens) for text, tokens in tokenized if tokens]
        profiles.append(_profile(wordings, bare))
        starters.update(w.tokens[0].word for w in wordings if len(w.words) > 2 and w.words[0] not in light)
    begin = [
        word for word, _ in starters.most_common(_STARTERS) if word.isalpha() and word not in bare.talk_starts
    ]
    sentences: list[list[Words]] = [[] for _ in corpus.labels]
    for item in corpus.taught + corpus.held_out:
        sentences[item.labels[0]].append(item.words)
    known = list(map(actions, corpus.languages))
    kinds = tuple(_kinds(own, known) for own in sentences)
    return StoredProfiles(habits=tuple(profiles), kinds=kinds, starters=tuple(begin))


def _kinds(sentences: Sequence[Words], known: Sequence[Actions]) -> tuple[str, ...]:
    """One sentence is enough to give an intent an action. One that names a topic covers its price too."""
    words = {word for sentence in sentences for word in sentence}
    kinds = {kind for one in known for kind in one.shown(words)}
    orders = sum(any(one.main_verb(sentence) for one in known) for sentence in sentences)
    if orders < _ORDERS_SHARE * len(sentences):
        kinds.add(PRICE)
    return tuple(sorted(kinds))


def _profile(wordings: Sequence[Wording], profiles: Profiles) -> IntentProfile:
    counts: Counter[str] = Counter()
    refused: set[str] = set()
    affirmed: set[str] = set()
    for wording in wordings:
        size = len(wording.tokens)
        counts["social"] += any(
            profiles.small_talk(wording, Clause(0, last)) for last in range(max(size - 2, 1), size + 1)
        )
        if wording.grammar is None:
            continue
        negations = [found for clause in wording.clauses() if (found := negation_in(wording, clause))]
        inside = {place for found in negations for place in range(found.first, found.last)}
        outside = [word for place, word in enumerate(wording.words) if place not in inside]
        affirmed.update(outside)
        refused.update(filter(wording.grammar.is_content, (wording.words[place] for place in inside)))
        counts["denies"] += bool(negations)
        counts["negative"] += any(token.word in wording.grammar.negators for token in wording.tokens)
        counts["undoing"] += wording.grammar.undoing.search(" ".join(outside)) is not None
    return IntentProfile(
        negative=2 * counts["negative"] > len(wordings),
        denies=counts["denies"] > 0,
        undoing=counts["undoing"] > _UNDOING_SHARE * len(wordings),
        social=2 * counts["social"] > len(wordings),
        refused=tuple(sorted(refused - affirmed)),
    )
