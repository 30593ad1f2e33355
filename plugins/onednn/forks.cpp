// A fork waits until no thread is inside oneDNN.
#include <opdock/fork_gate.hpp>
#include <opdock/parallel.hpp>
#include <opdock/plugin.hpp>

OPDOCK_REGISTER(/*registrar*/) {
  // This starts OpenMP. So a fork waits here before it takes that runtime's locks or the core's, which oneDNN needs.
  opdock::num_threads();
  opdock::ForkGate::guard_forks();
}
