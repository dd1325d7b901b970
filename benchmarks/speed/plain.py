"""A peer: int8 MiniLM behind FastAPI, as one would write it in an afternoon. `plain.py PORT EXAMPLES`.

It scores a message by the cosine to each intent's mean embedding. It has no keys, log, rules or refusal.
"""

import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI
from huggingface_hub import hf_hub_download
from pydantic import BaseModel
from tokenizers import Tokenizer

from rulefuse import Bot
from rulefuse.cli.serve import UVICORN

MODEL = "Xenova/all-MiniLM-L6-v2"


class Body(BaseModel):
    text: str


def create_app(examples):
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)

    def embed(text):
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = session.run(None, inputs)[0][0].mean(0)
        return vector / np.linalg.norm(vector)

    sums = {}
    for example in Bot.load(examples).examples:
        sums[example.intent] = sums.get(example.intent, 0) + embed(example.text)
    intents, centres = list(sums), np.array([total / np.linalg.norm(total) for total in sums.values()])
    app = FastAPI()

    @app.post("/classify")
    async def classify(body: Body):
        scores = centres @ embed(body.text)
        return {"intent": intents[scores.argmax()], "confidence": float(scores.max())}

    return app


if __name__ == "__main__":
    uvicorn.run(create_app(Path(sys.argv[2])), host="127.0.0.1", port=int(sys.argv[1]), **UVICORN)
