#pragma once

// Sleeping until another thread, of this process or of any other, has news.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace kerndock {

/// It may lie in shared memory, where it starts as zeros. To ring it costs nothing unless someone
/// sleeps.
class Bell {
 public:
  using Limit = std::optional<std::chrono::nanoseconds>;

  /// After the news has been stored.
  void ring() noexcept {
    if (sleepers_.fetch_add(0) != 0) wake_all();
  }

  /// Returns at the next ring, after `limit`, or at once if `has_news()`. It may return early.
  template <class HasNews>
  void sleep_unless(const HasNews& has_news, Limit limit) {
    const std::uint32_t rings = rings_;
    ++sleepers_;
    if (!has_news()) sleep(rings, limit);
    --sleepers_;
  }

 private:
  void wake_all() noexcept;
  void sleep(std::uint32_t rings, Limit limit) noexcept;

  std::atomic<std::uint32_t> rings_{0};
  std::atomic<std::uint32_t> sleepers_{0};
};

}  // namespace kerndock
