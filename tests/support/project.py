"""One project on a running server, and a small bot to put in it."""

import uuid

from tests.support.processes import wait_until

BANK = {
    "balance": [
        "what is my balance",
        "how much money do i have",
        "show my account balance",
        "how much is in my account",
        "check my balance please",
    ],
    "lost_card": [
        "i lost my card",
        "my card was stolen",
        "i cannot find my card",
        "someone took my card",
        "block my card please",
    ],
}


def labelled(bot, **more):
    return [{"text": text, "intent": intent, **more} for intent, texts in bot.items() for text in texts]


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def finish(http, job):
    """Waits for a job to end, however it ends."""

    def ended():
        state = ok(http.get(f"/jobs/{job['id']}"))
        return state if state["status"] not in ("queued", "running") else None

    return wait_until(ended, 600)


class Project:
    """Creates the project if it is not there. `get`, `put`, ... take paths below it."""

    def __init__(self, http, name=None, **settings):
        self.http = http
        self.name = name or f"p{uuid.uuid4().hex[:12]}"
        self.path = f"/projects/{self.name}"
        ok(http.put(self.path, json=settings))

    def __getattr__(self, method):
        return lambda path="", **options: self.http.request(method.upper(), self.path + path, **options)

    def upload(self, rules, **headers):
        return self.put("/rules", content=rules, headers={"Content-Type": "text/plain", **headers})

    def restore(self, archive):
        ok(self.post("/import", params={"filename": "bot.zip"}, content=archive))
        return self

    def teach(self, bot, **more):
        return ok(self.post("/examples", json={"examples": labelled(bot, **more)}))

    def classify(self, text, **options):
        return ok(self.http.post("/classify", json={"text": text, "project": self.name, **options}))

    def run(self, path, **body):
        """Starts a job, and returns its result."""
        job = finish(self.http, ok(self.post(path, json=body)))
        assert job["status"] == "succeeded", job
        return job["result"]

    def train(self, **body):
        return self.run("/train", **{"recipe": "word", **body})
