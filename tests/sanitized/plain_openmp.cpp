// As much of an OpenMP runtime as the core uses, on threads whose starts and joins ThreadSanitizer sees.
#include <thread>
#include <vector>

namespace {

constinit thread_local int member = 0;
constinit thread_local int team = 1;

}  // namespace

extern "C" {

int omp_get_thread_num() { return member; }
int omp_get_num_threads() { return team; }
int omp_in_parallel() { return team > 1 ? 1 : 0; }
int omp_get_dynamic() { return 0; }
int omp_get_num_procs() { return 2; }
int omp_pause_resource_all(int /*kind*/) { return 0; }

// NOLINTNEXTLINE(readability-identifier-naming): what gcc makes of `#pragma omp parallel`
void GOMP_parallel(void (*body)(void*), void* data, unsigned count, unsigned /*flags*/) {
  const auto run_as = [=](int index) {
    member = index;
    team = static_cast<int>(count);
    body(data);
    team = 1;
  };
  std::vector<std::jthread> others;
  for (unsigned index = 1; index < count; ++index) others.emplace_back(run_as, index);
  run_as(0);
}
}
