"""Why a message got its answer: the words that weighed, the rules that came close, and what broke a tie."""

from rulefuse.data.answer import Answer, CloseRule, Explanation, TieBreak, WeighedWord
from rulefuse.inference.judge import Judge, RuleResult
from rulefuse.inference.model.intent_model import Prediction
from rulefuse.patterns import near_misses
from rulefuse.text.tokenizer import Token

NEAR_MISSES = 5


def explain(
    judge: Judge, answer: Answer, reading: RuleResult, prediction: Prediction | None, top_k: int
) -> Explanation:
    message = reading.message
    ranking = judge.network_ranking(prediction, top_k)
    words, label = [], None
    if judge.model and ranking:
        label = answer.intent if answer.intent in judge.model.labels else ranking[0].intent
        words = [
            WeighedWord(message.text[token.start : token.end], token.start, token.end, float(weight))
            for token, weight in zip(message.tokens, judge.model.weigh(message, label), strict=True)
        ]
    close = [
        CloseRule(
            m.rule.id,
            m.rule.intent,
            m.rule.pattern,
            *offsets(message.tokens, m.first, m.last),
            m.expected,
        )
        for m in near_misses(judge.rules, reading.scan, NEAR_MISSES)
    ]
    familiarity = float(prediction.familiarity) if prediction else None
    return Explanation(ranking, familiarity, words, close, label, _tie_break(reading))


def offsets(tokens: list[Token], first: int, last: int) -> tuple[int, int]:
    return tokens[first].start, tokens[last - 1].end


def _tie_break(reading: RuleResult) -> TieBreak | None:
    if len(reading.deciders) < 2:
        return None
    if reading.needs_model:
        return "model"
    deciding = [match for match in reading.scan.matches if match.rule.mode == "decide"]
    first, second = (max(m.literals for m in deciding if m.rule.intent == i) for i in reading.deciders[:2])
    return "words" if first > second else "order"
