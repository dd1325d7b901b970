import random
from itertools import islice

from rulefuse.data.example import Entry, Example, Mark
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.patterns import WordList
from rulefuse.training.data.corpus import Corpus
from rulefuse.training.data.items import Item, Span
from rulefuse.training.data.swap import ValueSwapper
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.recipes import load_recipe
from tests.support.intent_model import rules_of


def item(text, label, *spans):
    return Item(tuple(text.split()), (label,), spans)


def variants(items, **lists):
    built = {name: WordList.build(list(map(Entry, values)), "en") for name, values in lists.items()}
    swapper = ValueSwapper(items, built, random.Random(0))
    return [{" ".join(swapper.swap(one).words) for _ in range(100)} for one in items]


def test_a_marked_value_becomes_a_listed_one_and_a_requests_own_words_stay():
    items = [item("play blue moon now", 0, Span("song", 1, 3)), item("please stop it", 1)]
    assert variants(items, song=["Stop It"]) == [
        {"play blue moon now", "play stop it now"},
        {"please stop it"},
    ]


def test_values_that_tell_intents_apart_are_not_swapped_between_them():
    items = [item("plan gold", 0, Span("plan", 1, 2)), item("plan silver", 1, Span("plan", 1, 2))]
    assert variants(items, plan=["gold", "silver"]) == [{"plan gold"}, {"plan silver"}]


def test_without_marks_an_entry_is_a_value_where_an_intent_has_several():
    items = [item("fly to rome", 0), item("visit oslo", 0), item("that is nice", 1)]
    flights, _, praise = variants(items, city=["Rome", "Oslo", "Nice"])
    assert (flights, praise) == ({"fly to rome", "fly to oslo", "fly to nice"}, {"that is nice"})


def test_spans_stay_on_their_values_through_every_augmentation(encoder_folder):
    examples = [
        Example(
            "so please send the 10 over to 7 7 right now",
            "pay",
            entities=(Mark("n", 19, 21), Mark("to", 30, 33)),
        ),
        Example("give 3 the sum of 20 20 20", "pay", entities=(Mark("to", 5, 6), Mark("n", 18, 26))),
    ]
    lexicon = Lexicon.shared(load_pretrained(str(encoder_folder)).lexicon)
    corpus = Corpus(examples, (), rules_of(), load_recipe("fast"), lexicon, random.Random(0))
    marked = [sample for sample in islice(corpus.samples(), 500) if sample.spans]
    found = {(s.name, " ".join(one.sentence.words[s.first : s.last])) for one in marked for s in one.spans}
    assert found == {("n", "10"), ("n", "20 20 20"), ("to", "7 7"), ("to", "3")}
    assert {len(sample.spans) for sample in marked} == {2}
