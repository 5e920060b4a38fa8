"""PyTorch networks and their batched evaluation."""
