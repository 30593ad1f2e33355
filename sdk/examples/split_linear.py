"""A linear layer split over the ranks in both ways: `mpirun -n 4 python split_linear.py`, or without mpirun."""

import opdock
import opdock.distributed as dist

dist.init_process_group()
rank, size = dist.get_rank(), dist.get_world_size()

# One seed gives every rank the same layer, so each can work out the single-process result too.
opdock.manual_seed(0)
batch, inputs, outputs = 8, 64 * size, 32 * size
x, weight, bias = opdock.randn(batch, inputs), opdock.randn(outputs, inputs) / inputs**0.5, opdock.randn(outputs)
whole = opdock.linear(x, weight, bias)

# By outputs: each rank computes some columns of the result, and all gather them.
columns = opdock.linear(x, weight.chunk(size)[rank], bias.chunk(size)[rank])
by_outputs = opdock.empty(batch, outputs)
dist.all_gather(by_outputs.chunk(size, dim=1), columns)

# By inputs: each rank multiplies some of the features, and the partial results are summed.
by_inputs = opdock.linear(x.chunk(size, dim=1)[rank], weight.chunk(size, dim=1)[rank])
dist.all_reduce(by_inputs)
by_inputs += bias

for name, result in (("outputs", by_outputs), ("inputs", by_inputs)):
    assert opdock.allclose(result, whole, atol=1e-5)
    if rank == 0:
        print(f"split by {name} over {size}: differs from one process by {(result - whole).abs().max().item():.1e}")

dist.destroy_process_group()
