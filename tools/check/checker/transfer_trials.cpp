#include "checker/transfer_trials.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>

#include "cases/arena.hpp"
#include "checker/invoke.hpp"
#include "checker/leaks.hpp"
#include "checker/side_stream.hpp"
#include "checker/verdict.hpp"

namespace opdock::checker {
namespace {

constexpr std::int64_t kMargin = 64;
constexpr std::array<std::int64_t, 8> kSizes{1, 3, 16, 17, 256, 4099, 65536, (1 << 21) + 1};

/// `count` bytes of a buffer, between margins.
struct Window {
  Tensor whole;
  std::int64_t start;
  std::int64_t count;

  Tensor inside() const { return whole.as_strided({count}, {1}, start); }
  Window on(Device device) const { return {moved_to(device, whole), start, count}; }
  std::span<std::uint8_t> bytes() const {
    return {whole.data<std::uint8_t>(), static_cast<std::size_t>(whole.numel())};
  }
};

/// Moves random bytes about, and sees that they, and nothing else, arrive.
class Courier {
 public:
  Courier(Device device, std::uint64_t seed, std::int64_t count)
      : device_(device), random_(seed, to_text(count)), count_(count), source_(blank(0)) {
    for (std::int64_t done = 0; done < source_.whole.numel(); done += 8) {
      const std::uint64_t bits = random_.bits() & 0x7f7f7f7f7f7f7f7f;  // No byte is the guard pattern.
      std::memcpy(&source_.bytes()[done], &bits, std::min<std::int64_t>(sizeof bits, source_.whole.numel() - done));
    }
  }

  bool to_host() {
    const Window target = blank(1);
    const Window from = source_.on(device_);
    transfer(target.inside(), from.inside());
    return verify(target);
  }

  bool to_device() { return deliver(source_); }
  bool on_device() { return deliver(source_.on(device_)); }

  bool pinned() {
    const Window from{empty_pinned(source_.whole.shape(), DType::uint8, device_), source_.start, count_};
    std::ranges::copy(source_.bytes(), from.bytes().begin());
    const Window target = blank(0).on(device_);
    copy_async(target.inside(), from.inside());
    return verify(target);
  }

  /// Each copy reads what one on the other stream writes.
  bool across_streams() {
    const std::array streams{side_stream(device_), side_stream(device_)};
    if (!streams[0] || !streams[1]) return false;
    std::vector<Window> chain{source_.on(device_)};
    while (chain.size() < 7) chain.push_back(blank(0).on(device_));
    for (std::size_t link = 1; link < chain.size(); ++link) {
      const StreamScope scope(*streams[link % 2]);
      transfer(chain[link].inside(), chain[link - 1].inside());
    }
    try {
      return verify(chain.back());
    } catch (const Fault& fault) {
      throw Fault(faults::kUnsynchronised, to_text("a stream did not wait for another: ", fault.what()));
    }
  }

 private:
  Window blank(std::int64_t shift) const {
    Window window{Tensor::allocate({count_ + 2 * kMargin}, DType::uint8), kMargin + shift, count_};
    std::memset(window.whole.raw_data(), cases::kGuardPattern, window.whole.numel());
    return window;
  }

  bool deliver(const Window& from) {
    const Window target = blank(random_.below(2)).on(device_);
    transfer(target.inside(), from.inside());
    return verify(target);
  }

  bool verify(const Window& target) const {
    const Window arrived = target.on(kCpu);
    const std::optional<Fault> fault = inspect(arrived);
    if (!fault) return true;
    let_stragglers_finish(device_);
    if (inspect(arrived) && inspect(target.on(kCpu))) throw Fault(*fault);
    throw Fault(faults::kUnsynchronised, to_text("the bytes were right only after a pause; at first, ", fault->what()));
  }

  std::optional<Fault> inspect(const Window& arrived) const {
    const Window expected = blank(arrived.start - kMargin);
    std::memcpy(expected.inside().raw_data(), source_.inside().raw_data(), count_);
    // A copy, since the bytes may still be arriving.
    const std::vector<std::uint8_t> bytes(arrived.bytes().begin(), arrived.bytes().end());
    if (std::memcmp(bytes.data(), expected.whole.raw_data(), bytes.size()) == 0) return std::nullopt;
    const auto [got, wanted] = std::ranges::mismatch(bytes, expected.bytes());
    const std::int64_t offset = got - bytes.begin() - arrived.start;
    const std::string complaint = to_text("byte ", offset, " is ", *got, ", not ", *wanted);
    if (offset < 0 || offset >= count_) return Fault(faults::kOutOfBounds, complaint);
    return Fault(*got == cases::kGuardPattern ? faults::kUnwritten : faults::kWrongValue, complaint);
  }

  Device device_;
  cases::Random random_;
  std::int64_t count_;
  Window source_;
};

struct Errand {
  const char* name;
  const char* words;
  bool (Courier::*run)();
};

constexpr std::array<Errand, 5> kErrands{
    {{"to-host", "to the device and back to the host", &Courier::to_host},
     {"to-device", "from the host to the device", &Courier::to_device},
     {"on-device", "within the device", &Courier::on_device},
     {"pinned", "from pinned memory, with no wait", &Courier::pinned},
     {"streams", "along a chain, on two streams in turn", &Courier::across_streams}}};

}  // namespace

std::vector<Trial> transfer_trials(Device device, std::uint64_t seed) {
  std::vector<Trial> trials;
  for (const Errand& errand : kErrands) {
    for (const std::int64_t size : kSizes) {
      trials.push_back({to_text(errand.name, "/", size), size, [=](std::int64_t count, const Announce& announce) {
                          announce(to_text("a copy of ", count, count == 1 ? " byte " : " bytes ", errand.words));
                          return (Courier(device, seed, count).*errand.run)();
                        }});
    }
  }
  for (const Errand& errand : kErrands) {
    trials.push_back({to_text("leak/", errand.name), 0, [=](std::int64_t, const Announce& announce) {
                        Courier courier(device, seed, 256);
                        set_cache_limit(device, 0);  // So that the plugin's own `free` is tried.
                        check_for_leaks(device, [&] {
                          announce(to_text("allocating, copying ", errand.words, ", and freeing"));
                          (courier.*errand.run)();
                        });
                        return false;
                      }});
  }
  return trials;
}

}  // namespace opdock::checker
