#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/timeline.hpp"

namespace kerndock {

enum class Access { read, write };

/// Who last wrote some memory and who has read it since, so that the next user can wait for them.
/// Nothing is recorded on a stream until another needs it. Any thread may use it.
class Ordering {
 public:
  /// Whether `timeline` is already behind everything that the access must follow.
  [[nodiscard]] bool is_ordered(const Timeline& timeline, Access access) const {
    const auto& allowed = allowed_[static_cast<std::size_t>(access)];
    return (allowed.load(std::memory_order_acquire) & timeline.bit()) != 0;
  }

  /// Has `timeline` wait for the work that conflicts with the access, and notes the access.
  void order(Timeline& timeline, Access access);

  /// The last writer, if there has been one, and then the readers since. It leaves none.
  std::vector<std::shared_ptr<Timeline>> take_users();

 private:
  void forget_finished_readers();

  /// By `Access`, the bits of the timelines that need not wait.
  std::array<std::atomic<std::uint64_t>, 2> allowed_{};
  std::mutex mutex_;
  std::shared_ptr<Timeline> writer_;
  std::vector<std::shared_ptr<Timeline>> readers_;
};

}  // namespace kerndock
