#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "backend/device.hpp"
#include "core/pool.hpp"

namespace kerndock {

/// The part of a stream that the memory it has used keeps alive: work may still be queued on it
/// after the last `Stream` has gone, and others must be able to wait for that.
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  Timeline(std::unique_ptr<backend::Queue> queue, backend::DeviceInfo device,
           std::shared_ptr<Pool> pool);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  [[nodiscard]] backend::Queue& queue() const { return *queue_; }
  [[nodiscard]] const backend::DeviceInfo& device() const { return device_; }
  [[nodiscard]] const std::shared_ptr<Pool>& pool() const { return pool_; }

  /// A bit that no other timeline in the process has. It is 0 once all 64 are taken, which costs
  /// this one a lock on each use of a buffer.
  [[nodiscard]] std::uint64_t bit() const { return bit_; }

  /// Says that it will be given no more work.
  void close() {
    queue_->close();
    closed_ = true;
  }
  /// Whether it is closed and its work is done, so that nothing need wait for it.
  [[nodiscard]] bool is_finished() const { return closed_ && queue_->is_idle(); }

 private:
  std::unique_ptr<backend::Queue> queue_;
  std::uint64_t bit_;
  backend::DeviceInfo device_;
  std::shared_ptr<Pool> pool_;
  std::atomic<bool> closed_{false};
};

}  // namespace kerndock
