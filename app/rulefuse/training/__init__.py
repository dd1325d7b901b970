"""Networks, fitting and ONNX export. Importing the package itself does not import torch."""
