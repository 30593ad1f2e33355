"""Times the example hosts of sdk/examples/models beside PyTorch."""
