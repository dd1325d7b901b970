import json
import os
import subprocess
import sys

import pytest

from tests.support.project import ok


@pytest.fixture(autouse=True)
def rules(project):
    ok(project.upload("[greet]\nhello\n[order]\norder (?<count> @number) pizzas\n"))


def test_each_argument_is_a_message(cli):
    assert cli("classify", "hello there", "what").out.splitlines() == [
        "greet\t1.000\trule\thello there",
        "\t0.000\tfallback\twhat",
    ]


def test_a_pipe_gets_one_answer_for_each_line_however_many(cli):
    texts = [f"order {n} pizzas, é{' ' * 30}" if n % 7 else "" for n in range(2_501)]
    result = cli("classify", "--json", stdin="\r\n".join(texts).encode("utf-8-sig"))
    assert [json.loads(line)["text"] for line in result.out.splitlines()] == texts


@pytest.mark.parametrize(
    ("bad", "why"), [(b"x" * 200_000, "is longer"), (b"caf\xe9", "is not UTF-8")], ids=len
)
def test_a_line_that_is_no_message_is_named_after_the_answers_before_it(cli, bad, why):
    result = cli("classify", stdin=b"hello\n" + bad + b"\nhello\n")
    assert (result.code, len(result.out.splitlines())) == (1, 1)
    assert f"Line 2 {why}" in result.err


@pytest.mark.parametrize("options", [(), ("--json",), ("--explain",)])
def test_a_message_is_never_markup_or_an_escape(cli, options):
    result = cli("classify", "hello [/bold] \x1b]0;title\x07 \x9b2J \u202e\nnext", *options)
    assert "[/bold]" in result.out
    assert "title" in result.out
    assert not set(result.out) & set("\x1b\x07\x9b\u202e")


def test_explain_shows_entities_and_rules(cli):
    result = cli("classify", "order 2 pizzas", "--explain")
    assert "count = 2" in result.out
    assert 'on "order 2 pizzas"' in result.out


def test_a_live_stream_is_answered_line_by_line(cli):
    command = [sys.executable, "-m", "rulefuse", "classify"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"hello\n")
        assert process.stdout.readline().startswith(b"greet\t")
    assert process.returncode == 0


def test_on_a_terminal_it_prompts_until_ctrl_d(cli):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"hello\n\n\x04")
    result = subprocess.run(
        [sys.executable, "-m", "rulefuse", "classify"], stdin=terminal, capture_output=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert (result.returncode, result.stdout) == (0, b"greet\t1.000\trule\thello\n")
    assert b"Type a message" in result.stderr


def test_a_threshold_stands_in_for_the_projects(offline, bank_archive, tmp_path):
    (tmp_path / "bot.zip").write_bytes(bank_archive)
    for threshold, source in ((0, "model"), (1, "fallback")):
        result = offline(
            "classify", "purple giraffes", "--bot", "bot.zip", "--threshold", threshold, "--json"
        )
        assert result.json()["source"] == source


def test_a_history_is_given_or_kept(cli, project):
    ok(project.upload("[greet]\nhello\n[again]\nafter: greet\nhello\n"))
    assert cli("classify", "hello", "--history", "greet").out.startswith("again")
    turns = cli("classify", "--chat", stdin=b"hello\nhello\nhello\n").out.splitlines()
    assert [line.split("\t")[0] for line in turns] == ["greet", "again", "greet"]
