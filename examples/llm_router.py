"""Rulefuse answers what it is sure of, an LLM the rest, and the LLM's verdicts teach Rulefuse.

    RULEFUSE_KEY=... LLM_URL=http://HOST/v1 LLM_MODEL=... python examples/llm_router.py < messages.txt

With --teach, which needs an author's key, the verdicts become examples. Otherwise they wait in the inbox.
"""

import asyncio
import json
import os
import sys

import httpx

from rulefuse import AsyncClient

# Raise it for fewer wrong answers, or lower it for fewer calls.
SURE = 0.8
PROMPT = "Which of these intents does the user's message have? Reply with its name alone, or with none: "


async def route(rulefuse: AsyncClient, llm: httpx.AsyncClient, text: str) -> tuple[str | None, str]:
    """The message's intent, and who found it."""
    answer = await rulefuse.classify(text, top_k=10)
    # Nothing is ranked for a message that is empty or known to be out of scope.
    if answer.confidence >= SURE or not answer.ranking:
        return answer.intent, "rulefuse"
    candidates = [ranked.intent for ranked in answer.ranking]
    try:
        verdict = await ask(llm, text, candidates)
    except httpx.HTTPError as error:
        print(f"The LLM failed: {error!r}", file=sys.stderr)
        return answer.intent, "rulefuse"
    if verdict not in candidates and verdict.lower() != "none":
        return answer.intent, "llm"  # It made a name up, or was talked into something else.
    intent = verdict if verdict in candidates else None
    await rulefuse.feedback(text, right=intent == answer.intent, intent=intent)
    return intent, "llm"


async def ask(llm: httpx.AsyncClient, text: str, candidates: list[str]) -> str:
    messages = [
        {"role": "system", "content": PROMPT + json.dumps(candidates)},
        {"role": "user", "content": text},
    ]
    reply = await llm.post("/chat/completions", json={"model": os.environ["LLM_MODEL"], "messages": messages})
    return str(reply.raise_for_status().json()["choices"][0]["message"]["content"]).strip(' \n"`.')


async def teach(rulefuse: AsyncClient) -> None:
    """Labels each message with the intent that its feedback suggests."""
    path = f"/projects/{rulefuse.named_project}/messages"
    ids: dict[str | None, list[int]] = {}
    for message in (await rulefuse.call("GET", path, params={"limit": 10_000}))["messages"]:
        if "intent" in (message["feedback"] or {}):
            ids.setdefault(message["feedback"]["intent"], []).append(message["id"])
    for intent, some in ids.items():
        await rulefuse.call(
            "POST", f"{path}/label", json={"ids": some, "intent": intent, "origin": "traffic"}
        )


async def main() -> None:
    env = os.environ
    url, project = env.get("RULEFUSE_URL", "http://127.0.0.1:8000"), env.get("RULEFUSE_PROJECT", "demo")
    headers = {"Authorization": f"Bearer {env['LLM_KEY']}"} if "LLM_KEY" in env else {}
    async with (
        AsyncClient(url, env["RULEFUSE_KEY"], project) as rulefuse,
        httpx.AsyncClient(base_url=env["LLM_URL"], headers=headers, timeout=60) as llm,
    ):
        texts, asked = sys.stdin.read().splitlines(), 0
        for text in texts:
            intent, source = await route(rulefuse, llm, text)
            asked += source == "llm"
            print(intent or "-", source, text, sep="\t")
        print(f"The LLM answered {asked} of {len(texts)} messages.")
        if "--teach" in sys.argv:
            await teach(rulefuse)


if __name__ == "__main__":
    asyncio.run(main())
