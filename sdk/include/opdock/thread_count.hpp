// A number of CPU threads for the length of a scope.
#pragma once

#include <opdock/parallel.hpp>

namespace opdock {

/// The count is the whole process's, so scopes on several threads must not overlap.
class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_num_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { opdock_api->set_num_threads(before_); }

 private:
  int before_ = num_threads();
};

}  // namespace opdock
