"""A chatbot for the demo project: `RULEFUSE_KEY=... python examples/chatbot.py`."""

import os
import sys

from rulefuse import Client, Conversation

url = os.environ.get("RULEFUSE_URL", "http://127.0.0.1:8000")

with Client(url, os.environ["RULEFUSE_KEY"], project="demo") as client:
    talk = Conversation(client)
    print("Ask me about hiring a bike.")
    for line in sys.stdin:
        answer = talk.classify(line.strip())
        print(answer.response or "Sorry, I can't help with that.")
        if answer.intent == "goodbye":
            break
