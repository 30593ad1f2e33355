"""all_reduce against the direct MPI call, and against torch.distributed on Gloo."""
