#include "contest.hpp"

namespace opdock::bench {

const char* enter_contests() {
  enter_opdock();
  enter_libtorch();
  enter_limits();
  enter_plans();
  enter_plugins();
  enter_startup();
  return "0.1s";
}

}  // namespace opdock::bench
