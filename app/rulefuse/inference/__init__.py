"""Answering messages: features, ONNX sessions, batching, the decision. No torch, no database."""
