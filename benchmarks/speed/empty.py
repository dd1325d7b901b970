"""The yardstick: a FastAPI route that does nothing, under the uvicorn settings that Rulefuse uses."""

import sys

import uvicorn
from fastapi import FastAPI

from rulefuse.cli.serve import UVICORN

app = FastAPI()


@app.post("/classify")
async def nothing():
    return {}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), **UVICORN)
