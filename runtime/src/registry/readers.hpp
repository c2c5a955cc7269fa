#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/system.hpp"

namespace kerndock {

/// Lets a reload learn when no dispatch can still be using a plugin's old version, though
/// dispatches take no lock and count no references.
class Readers {
 public:
  /// One stream's. It is odd during a dispatch.
  struct alignas(64) Turns {
    std::atomic<std::uint64_t> count{0};
    /// Where the system can, `wait` pays for the fence that each turn would otherwise need.
    bool is_fenced_by_wait = false;
  };

  class Turn {
   public:
    explicit Turn(Turns& turns)
        : turns_(turns), number_(turns.count.load(std::memory_order_relaxed)) {
      if (turns.is_fenced_by_wait) [[likely]] {
        turns.count.store(number_ + 1, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
      } else {
        turns.count.store(number_ + 1);
      }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { turns_.count.store(number_ + 2, std::memory_order_release); }

   private:
    Turns& turns_;
    std::uint64_t number_;
  };

  std::shared_ptr<Turns> add() {
    const std::lock_guard lock(mutex_);
    if (all_.size() == all_.capacity()) {
      std::erase_if(all_, [](const auto& turns) { return turns.use_count() == 1; });
    }
    all_.emplace_back(std::make_shared<Turns>())->is_fenced_by_wait = can_fence_;
    return all_.back();
  }

  /// Returns when every turn that had begun has ended.
  void wait() {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<Turns>> all = all_;
    lock.unlock();
    if (can_fence_) fence_all_threads();
    std::vector<std::uint64_t> seen;
    for (const auto& turns : all) seen.push_back(turns->count);
    for (std::size_t i = 0; i < all.size(); ++i) {
      while (seen[i] % 2 != 0 && all[i]->count == seen[i]) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    }
  }

 private:
  const bool can_fence_ = can_fence_all_threads();
  std::mutex mutex_;
  std::vector<std::shared_ptr<Turns>> all_;
};

}  // namespace kerndock
