from tests.support.project import ok


def test_quality_says_how_many_samples_it_needs_and_then_gives_intervals(cli, project):
    ok(project.upload("[greet]\nhello\n"))
    assert "Label 20 more random samples" in cli("quality").out
    project.teach(
        {"greet": [f"{word} {n}" for word in ("hello", "hiya") for n in range(10)]}, origin="sample"
    )
    out = cli("quality", "--history").out
    assert "The rules alone, on 20 random samples" in out
    assert out.count("50% (30% to 70%)") == 2
    assert cli("quality", "--json").json()["answers_right"]["value"] == 1


def test_feedback_reaches_the_inbox(cli, project):
    assert cli("feedback", "sing").code == 2
    assert cli("feedback", "sing", "--wrong", "--out-of-scope").code == 0
    [group] = ok(project.get("/inbox"))["groups"]
    assert group["messages"][0]["feedback"] == {"right": False, "intent": None}
