from io import BytesIO
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.support.console import HOSTILE
from tests.support.formats import zipped
from tests.support.project import BANK, ok


def test_the_matrix_of_many_intents_opens_onto_the_wrong_examples(console, project):
    ok(project.upload("".join(f"[intent{n}]\nword{n}\n" for n in range(150))))
    project.teach(
        {f"intent{n}": [f"word{n}", f"word{(n + 1) % 150} {HOSTILE}"] for n in range(150)}, test=True
    )
    console.open("evaluation")
    console.press("Evaluate")
    expect(console.main).to_contain_text("Showing 16 of 150 intents")
    console.field("Intent to look at").select_option("intent140")
    console.press("intent140 answered as intent141: 1")
    expect(console.region("Wrong answers").get_by_role("link")).to_have_text([f"word141 {HOSTILE}"])
    console.press("Correct…")
    console.press("intent141", console.dialog)
    console.accept("Save")
    [row] = ok(project.get("/examples", params={"text": f"word141 {HOSTILE}"}))["examples"]
    assert (row["intent"], row["test"]) == ("intent141", True)

    ok(project.put(json={"threshold": 0.5}))
    console.page.reload()
    expect(console.main).to_contain_text("The rules alone on 300 test examples")
    console.field("Threshold").press("ArrowRight")
    console.press("Use 0.55")
    expect(console.toast("The threshold is now 0.55")).to_be_visible()
    assert ok(project.get())["threshold"] == 0.55
    console.open("evaluation", job="0" * 32)
    expect(console.main).to_contain_text("That report is no longer kept")


def test_training_is_cancelled_followed_compared_and_rolled_back(console, project):
    project.teach(BANK)
    console.open("training")
    console.field("Recipe").select_option("word")
    console.press("Train")
    expect(console.page.get_by_role("progressbar")).to_be_visible()
    console.press("Cancel")
    expect(console.page.get_by_text("The training was cancelled.")).to_be_visible()
    console.press("Train")
    expect(console.page.get_by_role("progressbar")).to_be_visible()
    console.open("overview")
    console.await_job(console.region("Next step: test"))
    console.open("training")
    project.teach({"balance": ["money left"]}, test=True)
    console.field("Make it live when it is ready").uncheck()
    console.press("Train")
    expect(console.page.get_by_role("progressbar")).to_be_visible()
    console.page.reload()
    expect(console.field("Recipe")).to_have_value("word")
    console.await_job(console.page.get_by_role("row", name="2 not live"))
    console.press("Evaluate")
    expect(console.main).to_contain_text("Model 2 on 1 test example")
    console.page.set_viewport_size({"width": 900, "height": 900})
    console.open("training")
    expect(console.main.get_by_role("button", name="Activate")).to_be_in_viewport(ratio=1)
    ok(project.post("/models/2/activate"))
    console.press("Compare…")
    expect(console.toast("Model 2 has been made live meanwhile")).to_be_visible()
    console.press("Roll back")
    expect(console.main.get_by_role("button", name="Activate")).to_be_visible()
    console.press("Compare…")
    expect(console.dialog).to_contain_text("On 1 test example")
    console.accept("Activate model 2")

    project.teach({"balance": ["funds left"]})
    console.press("Roll back")
    expect(console.main).to_contain_text("Model 1 has taken in the changes to the examples")
    assert project.classify("my balance")["model"] == 1
    console.open("playground", text="🎉 my balance")
    expect(console.region("The model alone").locator("mark")).to_have_text(["🎉", "my", "balance"])

    ok(project.upload("[lost_card]\nbalance\n[other]\nmy balance\n"))
    console.field("Message").fill("what is my balance")
    expect(console.region("Steps that acted")).to_contain_text("the rule that names more words won")
    expect(console.region("Answer")).to_contain_text("an example of balance. A rule decides before the model")
    ok(project.upload("[lost_card]\nbalance\n"))
    console.field("Message").fill("what is my balance?")
    expect(console.region("Answer")).to_contain_text("The model alone prefers balance")
    expect(console.region("The model alone")).to_contain_text("The words that speak for lost_card")


def test_the_next_intent_is_learnt_from_the_projects_conversations(console, project):
    rows = "conversation,intent,text\n1,say hi,hi\n1,taxi,a cab\n2,say hi,hello\n2,taxi,a taxi\n"
    ok(project.post("/import", params={"filename": "talks.csv"}, content=rows))
    console.open("sequences")
    console.press("Train a model…")
    console.field("Name").fill("next")
    expect(console.field("Sequences, one a line")).not_to_be_empty()
    console.press("Use the project's conversations")
    expect(console.field("Sequences, one a line")).to_have_value('"say hi" taxi\n"say hi" taxi')
    console.accept("Train")
    console.await_job(console.field("Tokens"))
    expect(console.region("next").get_by_role("status")).to_have_text("say hi→taxi")
    expect(console.region("next")).to_contain_text(f"{console.url}{project.path}/sequences/next/predict")
    expect(console.region("next")).to_contain_text('{"tokens":["say hi"]}')


def test_a_sequence_model_is_trained_tried_and_rolled_back(console, project):
    console.open("sequences")
    console.press("Train a model…")
    console.field("Name").fill("shapes")
    console.field("Task").select_option("classify")
    console.field("Sequences, one a line").fill("a b a")
    console.press("Train")
    expect(console.dialog).to_contain_text("has no label")
    console.field("Sequences, one a line").fill(f"ABA: a {'b' * 5000} a\nABB: a b b")
    console.press("Train")
    expect(console.dialog).to_contain_text("Sequence 1, token 2 is too long")
    console.field("Sequences, one a line").fill("ABA: a b a\nABA: c d c\nABB: a b b\nABB: c d d")
    console.accept("Train")
    console.await_job(console.field("Tokens"))
    # A copy that differs by a space is a second version, and spares a second training.
    with ZipFile(BytesIO(project.get("/export?format=zip").content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files["models/0/manifest.json"] += b" "
    ok(project.post("/import", params={"filename": "bot.zip", "mode": "replace"}, content=zipped(files)))
    console.page.reload()
    expect(console.region("shapes")).to_contain_text("version 2")
    console.field("Tokens").fill("x y x")
    # The answer moves the button.
    expect(console.region("shapes").get_by_role("status")).to_be_visible()
    console.press("Roll back")
    expect(console.region("shapes")).to_contain_text("version 1")
    answer = ok(project.post("/sequences/shapes/classify", json={"tokens": ["x", "y", "x"]}))
    assert answer["model"] == 1
    expect(console.region("shapes").get_by_role("status")).to_have_text(f"xyx→{answer['label']}")
    console.press("Train a model…")
    expect(console.field("Task")).to_have_value("classify")
    console.field("Task").select_option("predict")
    expect(console.field("Change its task")).to_be_visible()


def test_an_evaluation_with_out_of_scope_examples_suggests_a_threshold_by_f1(console, project):
    ok(project.put(json={"threshold": 0.25}))
    ok(project.upload("[greet]\nhello\n"))
    rows = [("hello", "greet"), ("good day", "greet"), ("bananas", None), ("apples", None)]
    examples = [{"text": text, "intent": intent, "test": True} for text, intent in rows]
    ok(project.post("/examples", json={"examples": examples}))
    project.run("/evaluate")
    console.open("evaluation")
    expect(console.main).to_contain_text("F1 of the answers")
    expect(console.main).to_contain_text("F1 is highest at 0.25: 66.7%")
    console.field("Threshold").press("ArrowRight")
    console.press("Show 0.25")
    expect(console.main).to_contain_text("At 0.25")
