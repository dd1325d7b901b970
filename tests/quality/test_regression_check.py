from types import SimpleNamespace

from rulefuse.quality.regression_check import LEAST_DROP, _objection


def report(wrong, examples=100, network=None, entities=None):
    mistakes = [SimpleNamespace(text=str(n), expected="a") for n in wrong]
    return SimpleNamespace(
        examples=examples, right=examples - len(mistakes), wrong=mistakes, network=network, entities=entities
    )


def test_a_loss_that_chance_explains_holds_nothing_back():
    assert _objection(report(range(10)), report(range(8, 21)), LEAST_DROP) is None
    assert _objection(report([], 1000), report(range(10), 1000), LEAST_DROP) is None


def test_a_clear_loss_does_even_where_rules_hide_it():
    before, after = (report([], network=report(range(wrong))) for wrong in (2, 9))
    assert "Without rules, it gets 91 of 100" in _objection(before, after, LEAST_DROP)


def test_a_model_that_is_clearly_worse_at_entities_is_held_back():
    def tagging(f1, wrong):
        return report([], entities=SimpleNamespace(f1=f1, wrong=report(wrong).wrong))

    live = tagging(0.9, range(10))
    assert "entities is 80.0%, and the live model's 90.0%" in _objection(
        live, tagging(0.8, range(20)), LEAST_DROP
    )
    assert _objection(live, tagging(0.86, range(8, 21)), LEAST_DROP) is None
    assert _objection(live, tagging(0.89, range(20)), LEAST_DROP) is None
