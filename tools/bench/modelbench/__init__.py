"""Times the models of sdk/examples/models beside ONNX Runtime and PyTorch."""
