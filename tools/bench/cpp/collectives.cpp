// The C++ sides of `tools/dev bench collectives`, which calls these through ctypes. Each returns the seconds that
// `calls` sums of the tensor took.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdint>
#include <opdock/ops/collectives.hpp>

namespace {

template <class Call>
double time_calls(std::int64_t calls, Call call) {
  const double start = MPI_Wtime();
  for (std::int64_t index = 0; index < calls; ++index) call();
  return MPI_Wtime() - start;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] double time_mpi(float* data, int count, std::int64_t calls) {
  return time_calls(calls, [&] { MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
}

extern "C" [[gnu::visibility("default")]] double time_opdock(float* data, int count, std::int64_t calls) {
  const std::int64_t size = count;
  OpdockTensor view{};
  view.data = data;
  view.shape = &size;
  view.ndim = 1;
  view.dtype = OPDOCK_FLOAT32;
  OpdockTensor* wrapped = nullptr;
  opdock::check(opdock_api->tensor_wrap(&view, nullptr, nullptr, &wrapped));
  const auto tensor = opdock::Tensor::adopt(wrapped);
  return time_calls(calls, [&] { opdock::all_reduce(tensor); });
}
