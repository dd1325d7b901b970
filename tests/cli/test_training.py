import json
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.project import BANK, ok


def test_a_model_is_trained_listed_and_activated(cli, project):
    project.teach(BANK)
    result = cli("train", "--recipe", "word")
    assert (result.code, result.out) == (0, f"Model 1 of {project.name} is live.\n")
    assert "%" in result.err
    assert cli("models").out.splitlines()[1].split()[:3] == ["1", "live", "word"]
    assert cli("models", "activate", 1, "--json").json()["active"]
    assert cli("models", "activate", 9).code == 1
    assert "  model    " in cli("classify", "i lost my card", "--explain").out


def test_an_unknown_recipe_is_refused_with_the_choices(cli, project):
    result = cli("train", "--recipe", "best")
    assert result.code == 1
    assert "fast" in result.err


def test_ctrl_c_cancels_the_training(cli, project):
    project.teach(BANK)
    with subprocess.Popen(
        [sys.executable, "-m", "rulefuse", "train", "--recipe", "word"],
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert b"Cancelled" in process.stderr.read()
    assert process.returncode == 130
    assert [job["status"] for job in ok(project.get("/jobs"))["jobs"]] == ["cancelled"]


def test_evaluate_fails_below_the_pass_mark_and_passes_at_it(cli, project):
    Path("bot.rules").write_text(rules := "[greet]\nhello\n[bye]\nbye\n")
    ok(project.upload(rules))
    Path("t.csv").write_text("text;intent\nhello you;greet\nbye now;bye\nbye bye;bye\nso long;bye\n")
    failed = cli("evaluate", "t.csv", "--min-accuracy", 0.76)
    assert failed.code == 1
    assert "so long: no intent instead of bye" in failed.out
    assert "Accuracy 75.0% (3 of 4)" in failed.out
    assert cli("evaluate", "t.csv", "--min-accuracy", 0.75, "--bot", "bot.rules", "--json").json()["passed"]
    assert ok(project.get())["examples"] == 0


def test_evaluate_with_nothing_to_score_fails(cli, project):
    result = cli("evaluate", "--min-accuracy", 0)
    assert result.code == 1
    assert "mark some" in result.err


def test_evaluate_scores_entities_and_takes_a_pass_mark_for_them(cli, project):
    Path("bot.rules").write_text(rules := "entity: (?<day> @date)\n[weather]\nin (?<city> oslo | new)\n")
    ok(project.upload(rules))
    marks = {"in Oslo tomorrow": (3, 7), "in New York": (3, 11), "in Oslo ": (2, 8), "at Lima": (3, 7)}
    rows = [
        {"text": text, "intent": "weather", "entities": [{"name": "city", "start": start, "end": end}]}
        for text, (start, end) in marks.items()
    ]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    failed = cli("evaluate", "t.jsonl", "--min-entity-f1", 0.6)
    assert failed.code == 1
    assert "in New York: missed city = New York, extra city = New" in failed.out
    scores = cli("evaluate", "t.jsonl", "--min-entity-f1", 0.5, "--bot", "bot.rules", "--json").json()[
        "entities"
    ]
    assert [scores[figure] for figure in ("precision", "recall", "f1")] == [2 / 3, 2 / 4, 4 / 7]
    assert [(row["name"], row["support"], row["f1"]) for row in scores["names"]] == [("city", 4, 4 / 7)]
