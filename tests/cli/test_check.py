import json
from pathlib import Path

import pytest

CLASHING = """\
[on]
switch pump (on)?
switch pump now
[off]
switch pump (off)?
[refund]
no refund please
veto: no refund
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def test_every_error_is_shown_with_its_place_and_a_caret(offline):
    result = offline("check", write("a.rules", "[fly]\nfly to @nowhere\n\n\t成都 @missing\n"))
    lines = result.out.splitlines()
    assert result.code == 1
    assert lines[0].startswith("a.rules:2:8: error: ")
    assert lines[1:3] == ["    2 | fly to @nowhere", "      |        ^"]
    assert lines[3].startswith("a.rules:4:5: error: ")
    assert lines[4:] == ["    4 |  成都 @missing", "      |       ^", "a.rules: 2 errors"]


def test_a_long_line_is_cut_around_the_error(offline):
    result = offline("check", write("a.rules", f"[a]\n{'word ' * 40}@gone {'more ' * 40}\n"))
    _, source, caret, _ = result.out.splitlines()
    assert source[caret.index("^") :].startswith("@gone")
    assert len(source) < 160


def test_overlapping_redundant_and_vetoed_rules_are_warnings(offline):
    report = offline("check", write("a.rules", CLASHING), "--json").json()
    found = {(warning["line"], warning["kind"]) for warning in report["warnings"]}
    assert found == {(3, "redundant"), (5, "overlap"), (7, "vetoed")}
    assert 'both match "switch pump"' in offline("check", "a.rules").out
    assert offline("check", "a.rules", "--strict").code == 1


def test_samples_are_shown_on_request(offline):
    report = offline("check", write("a.rules", "[hi]\n^ (hi | hello) $\n"), "--samples", 5, "--json").json()
    assert report["samples"] == [{"line": 2, "sentences": ["hi", "hello"]}]


@pytest.mark.parametrize("path", ["bot", "bot/bot.rules"])
def test_a_bot_folder_gives_its_lists_and_language(offline, path):
    manifest = {"format": "rulefuse", "version": 1, "settings": {"language": "tr"}}
    write("bot/rulefuse.json", json.dumps(manifest))
    write("bot/lists.json", '{"city": ["Van"]}')
    write("bot/bot.rules", "[a]\nIrmak @city\n[b]\nırmak @city\n")
    assert [w["kind"] for w in offline("check", path, "--json").json()["warnings"]] == ["overlap"]
    assert offline("check", path, "--language", "en", "--json").json()["warnings"] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(offline, encoding):
    result = offline("check", write("a.rules", "[café]\r\ncafé crème\r\n".encode(encoding)))
    assert (result.code, result.out) == (0, "a.rules: 1 rule, no problems\n")


def test_a_rule_cannot_steer_the_terminal(offline):
    result = offline("check", write("a.rules", '[a]\n"x \x1b[2J y" @gone\n'))
    assert "\x1b" not in result.out
    assert '"x \\x1b[2J y" @gone' in result.out


def test_a_folder_that_holds_no_bot_is_refused(offline):
    result = offline("check", ".")
    assert result.code == 1
    assert "rulefuse.json" in result.err


def test_training_data_is_not_checked_as_if_it_were_rules(offline):
    result = offline("check", write("nlu.yml", "nlu:\n- intent: greet\n"))
    assert result.code == 2 and "no rule file" in result.err
