#pragma once

// Reporting how far a long task has come, from any of its threads.

#include <cstddef>
#include <functional>
#include <mutex>
#include <string_view>
#include <utility>

namespace kerndock {

/// Counts the pieces of a long job for someone who is watching. Any thread may use it.
class Progress {
 public:
  /// It is called by one thread at a time, as each piece begins. It may be empty.
  using Listener =
      std::function<void(std::size_t piece, std::size_t total, std::string_view doing)>;

  Progress(Listener listener, std::size_t total) : listener_(std::move(listener)), total_(total) {}

  void begin(std::string_view doing) {
    const std::lock_guard lock(mutex_);
    if (listener_) listener_(++begun_, total_, doing);
  }

 private:
  Listener listener_;
  std::size_t total_;
  std::size_t begun_ = 0;
  std::mutex mutex_;
};

}  // namespace kerndock
