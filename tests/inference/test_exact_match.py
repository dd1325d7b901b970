from rulefuse.inference.model.exact_match import (
    IDLE,
    OUT_OF_SCOPE,
    ExactMatch,
    index_examples,
    key_of,
    keys_of,
)


def labels(examples, texts, idle=()):
    index = ExactMatch(
        index_examples(
            [keys_of(text.split()) for text, _ in examples], [n for _, n in examples], list(map(key_of, idle))
        )
    )
    return [index.labels_of(text.split()) for text in texts]


def test_words_have_the_label_of_each_example_that_they_repeat():
    examples = [("odd one", 1), ("junk", OUT_OF_SCOPE), ("both", 0), ("both", 2)]
    assert labels(examples, ["odd one", "junk", "both", "odd"]) == [[1], [OUT_OF_SCOPE], [0, 2], []]
    assert labels([], ["odd"]) == [[]]


def test_an_example_is_found_without_its_accents_unless_that_is_another():
    examples = [("qué tal", 0), ("sí", 1), ("si", 2), ("tschüss", 1)]
    assert labels(examples, ["que tal", "sí", "si", "tschuss", "tschuess"]) == [[0], [1], [2], [1], [1]]


def test_idle_words_yield_to_an_example():
    assert labels([("sí", 1)], ["hello", "si"], idle=[["hello"], ["si"]]) == [[IDLE], [1]]
