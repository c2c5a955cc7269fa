#pragma once

// A parallel loop, on threads that are kept between its uses.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "base/fork.hpp"

namespace kerndock {

/// Threads that share out numbered tasks. They start on first use, and run on the cores that the
/// maker of the pool could. All the pools on the same cores share their threads.
class WorkerPool {
 public:
  /// `width` counts the calling thread, which works too.
  explicit WorkerPool(std::size_t width);

  [[nodiscard]] std::size_t width() const { return width_; }

  /// Runs `task(0)` to `task(count - 1)` and waits for them. After one throws, no more are begun,
  /// and the exception of the lowest is thrown here, unless the host has interrupted the call.
  /// Several threads may call this at once.
  void run(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  class Workers;

  std::size_t width_;
  Origin origin_;
  std::shared_ptr<Workers> workers_;
};

}  // namespace kerndock
