#include "checker/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <opdock/error.hpp>
#include <system_error>
#include <thread>

#include "checker/worker.hpp"

namespace opdock::checker {
namespace {

Fault hang_of(std::chrono::seconds patience) {
  return {faults::kHang, to_text("it did not finish within ", patience.count(), " s")};
}

}  // namespace

Child::Child(const std::vector<std::string>& words, std::chrono::seconds patience) : patience_(patience) {
  std::vector<std::string> line{std::filesystem::read_symlink("/proc/self/exe")};
  line.insert(line.end(), words.begin(), words.end());
  std::vector<char*> argv(line.size() + 1);
  for (std::size_t index = 0; index < line.size(); ++index) argv[index] = line[index].data();

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[1], kMessageDescriptor);
  ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = ::posix_spawn(&process_, argv[0], &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  messages_ = ends[0];
  if (error == 0) return;
  ::close(messages_);
  throw std::system_error(error, std::generic_category(), "cannot start " + line[0]);
}

Child::~Child() {
  ::close(messages_);
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

std::optional<std::string> Child::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    pollfd waiting{.fd = messages_, .events = POLLIN, .revents = 0};
    if (::poll(&waiting, 1, static_cast<int>(std::chrono::milliseconds(patience_).count())) == 0)
      throw hang_of(patience_);
    std::array<char, 4096> buffer{};
    const ssize_t count = ::read(messages_, buffer.data(), buffer.size());
    if (count <= 0) {
      await_end();
      return std::nullopt;
    }
    unread_.append(buffer.data(), count);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

void Child::await_end() {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  int status = 0;
  while (::waitpid(process_, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) throw hang_of(patience_);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  process_ = 0;
  if (WIFSIGNALED(status)) {
    throw Fault(faults::kCrash,
                to_text("the process died of signal ", WTERMSIG(status), " (", ::strsignal(WTERMSIG(status)), ")"));
  }
  if (WEXITSTATUS(status) != 0)
    throw Fault(faults::kCrash, to_text("the process exited with status ", WEXITSTATUS(status)));
}

}  // namespace opdock::checker
