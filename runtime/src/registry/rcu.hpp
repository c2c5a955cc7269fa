#pragma once

// Read-copy-update: lets a reload learn when no dispatch can still be using a plugin's old version,
// though dispatches take no lock and count no references.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fail.hpp"
#include "base/fork.hpp"
#include "base/system.hpp"

namespace kerndock::registry {

class Rcu {
 public:
  /// One stream's. Its count is odd during a dispatch.
  struct alignas(64) Reader {
    std::atomic<std::uint64_t> count{0};
    /// Where the system can, `synchronize` pays for the fence that each guard would otherwise need.
    bool is_fenced_by_writer = false;
    const Origin origin{};
  };

  /// What is read while it lives stays alive. A reader has one guard at a time.
  class ReadGuard {
   public:
    explicit ReadGuard(Reader& reader)
        : reader_(reader), number_(reader.count.load(std::memory_order_relaxed)) {
      if (number_ % 2 != 0) [[unlikely]] {
        refuse_nesting(reader);
      }
      if (reader.is_fenced_by_writer) [[likely]] {
        reader.count.store(number_ + 1, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
      } else {
        reader.count.store(number_ + 1);
      }
    }
    ReadGuard(const ReadGuard&) = delete;
    ReadGuard& operator=(const ReadGuard&) = delete;
    ~ReadGuard() { reader_.count.store(number_ + 2, std::memory_order_release); }

   private:
    [[noreturn, gnu::cold, gnu::noinline]] static void refuse_nesting(const Reader& reader) {
      if (reader.origin.is_inherited()) refuse_abandoned();
      fail(Code::bad_argument,
           "this stream is in the midst of another dispatch, so a callback or another thread can't "
           "use it");
    }

    Reader& reader_;
    std::uint64_t number_;
  };

  std::shared_ptr<Reader> add_reader() {
    const std::lock_guard lock(mutex_);
    if (readers_.size() == readers_.capacity()) {
      std::erase_if(readers_, [](const auto& reader) { return reader.use_count() == 1; });
    }
    readers_.emplace_back(std::make_shared<Reader>())->is_fenced_by_writer = can_fence_;
    return readers_.back();
  }

  /// Returns when every guard that had begun has ended. Throws if one may never.
  void synchronize() {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<Reader>> readers = readers_;
    lock.unlock();
    if (can_fence_) fence_all_threads();
    std::vector<std::uint64_t> seen;
    for (const auto& reader : readers) seen.push_back(reader->count);
    for (std::size_t i = 0; i < readers.size(); ++i) {
      if (seen[i] % 2 != 0 && readers[i]->origin.is_inherited()) refuse_abandoned();
      while (seen[i] % 2 != 0 && readers[i]->count == seen[i]) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    }
  }

 private:
  const bool can_fence_ = can_fence_all_threads();
  ForkSafeMutex mutex_;
  std::vector<std::shared_ptr<Reader>> readers_;
};

}  // namespace kerndock::registry
