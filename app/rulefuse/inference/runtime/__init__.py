"""When and where a model runs: plans, batches and ONNX sessions."""
