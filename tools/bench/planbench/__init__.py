"""Times plans: fused chains, the replay of tiny ops, and capture itself."""
