"""An evaluation's report, for a terminal."""

from typing import Any

from rulefuse.cli import output


def show_evaluation(report: dict[str, Any], curve: bool) -> None:
    _show_weakest("Weakest intents", report["intents"], "intent")
    output.listing(
        "Wrong answers:",
        [
            f"{w['text']}: {w['predicted'] or 'no intent'} instead of {w['expected'] or 'no intent'}"
            for w in report["wrong"]
        ],
    )
    output.listing("Intents that the project does not have:", report["unknown_intents"])
    if report["entities"]:
        _show_entities(report["entities"])
    if curve:
        figures = ("f1", "accuracy", "answered", "precision", "fallback_rate", "out_of_scope_recall")
        output.table(
            ("Threshold", "F1", "Accuracy", "Answered", "Answers right", "Fallbacks", "Out of scope refused"),
            (
                (f"{row['threshold']:.2f}", *(output.percent(row[name]) for name in figures))
                for row in report["thresholds"]
            ),
        )
    if left_out := report["left_out"]:
        output.say(
            f"Left out {output.count(left_out, 'test')} that the model had learnt. Train again to use them.",
            "yellow",
        )
    if flattering := report["seen"] - left_out:
        output.say(f"The model was trained on {flattering:,} of these examples, which flatters it.", "yellow")
    right = report["examples"] - len(report["wrong"])
    by = f"model {report['model']}" if report["model"] else "no model"
    if report["folds"]:
        by = f"{report['folds']} folds of the recipe {report['recipe']}"
    output.say(
        f"Accuracy {output.percent(report['accuracy'])} ({right:,} of {report['examples']:,}), "
        f"F1 {output.percent(report['f1'])}, macro-F1 {output.percent(report['macro_f1'])}, "
        f"fallbacks {output.percent(report['fallback_rate'])}; revision {report['revision']}, {by}."
    )


def _show_weakest(title: str, rows: list[dict[str, Any]], name: str) -> None:
    if weakest := sorted((row for row in rows if row["f1"] < 1), key=lambda row: row["f1"]):
        output.table(
            (title, "Examples", "Precision", "Recall", "F1"),
            (
                (row[name], row["support"], *(output.percent(row[k]) for k in ("precision", "recall", "f1")))
                for row in weakest[: output.SHOWN]
            ),
        )


def _show_entities(scores: dict[str, Any]) -> None:
    _show_weakest("Weakest entities", scores["names"], "name")
    output.listing(
        "Wrong entities:",
        [
            f"{wrong['text']}: "
            + ", ".join(
                f"{fault} {annotation['name']} = {wrong['text'][annotation['start'] : annotation['end']]}"
                for fault in ("missed", "extra")
                for annotation in wrong[fault]
            )
            for wrong in scores["wrong"]
        ],
    )
    output.say(
        f"Entities: F1 {output.percent(scores['f1'])}, precision {output.percent(scores['precision'])}, "
        f"recall {output.percent(scores['recall'])} ({scores['right']:,} of {scores['support']:,})."
    )
    if listed := scores["listed"]:
        output.say(
            f"{listed:,} of the annotated values stand in a word list, and so say little about new ones.",
            "yellow",
        )
