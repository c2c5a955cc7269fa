#pragma once

// Which bytes of one allocation were last written by work that is lost, or may yet be.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/worker/ticket.hpp"
#include "base/fork.hpp"
#include "memory/touch.hpp"

namespace kerndock::memory {

/// Some bytes, which may have gaps between them.
struct Area {
  ByteRange range;
  std::uint64_t pattern = 0;  ///< 0 for no gaps. Otherwise, the same only for the same gaps.

  /// Whether it is known to have all of those bytes.
  [[nodiscard]] bool covers(const Area& other) const {
    return pattern == 0 ? range.contains(other.range) : *this == other;
  }

  friend bool operator==(const Area&, const Area&) = default;
};

/// Any thread may use it.
class Losses {
 public:
  struct Doubt {
    Area area;
    backend::worker::Ticket ticket;  ///< They are sound once it is done.
  };

  /// Takes out of `doubts`, from `first` on, what a whole write of `area` settles.
  static void cut(std::vector<Doubt>& doubts, std::size_t first, const Area& area);

  /// For a runtime that isolates nothing, and so can't follow a loss: waits for every verdict, and
  /// throws if any bytes are lost.
  void check_none() {
    if (has_any_.load(std::memory_order_relaxed)) refuse_if_lost();
  }
  /// Adds to `found` those that overlap `area`, cut down to it.
  void find(const Area& area, std::vector<Doubt>& found);
  /// For a write whose verdict is that of `ticket`, or that is sure to be done. Unless it
  /// `is_whole`, it may leave any byte as it was.
  void note_write(const Area& area, bool is_whole,
                  const std::optional<backend::worker::Ticket>& ticket);

 private:
  void refuse_if_lost();

  std::atomic<bool> has_any_{false};
  ForkSafeMutex mutex_;
  std::vector<Doubt> doubts_;
};

}  // namespace kerndock::memory
