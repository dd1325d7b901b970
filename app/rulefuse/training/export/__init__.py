"""From a trained network to checked ONNX graphs."""
