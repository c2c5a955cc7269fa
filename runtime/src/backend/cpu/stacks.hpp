#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/pages.hpp"

namespace kerndock {

/// A stack for each thread of a block, with a guard page below each.
class Stacks {
 public:
  explicit Stacks(std::size_t count);

  [[nodiscard]] std::size_t size() const { return stacks_.size(); }
  std::span<std::byte> operator[](std::size_t thread) const { return stacks_[thread]; }

 private:
  Pages pages_;
  std::vector<std::span<std::byte>> stacks_;
};

/// Keeps stacks from one launch to the next. Any thread may use it.
class StackPool {
 public:
  struct Return {
    StackPool* pool;

    void operator()(Stacks* stacks) const;
  };
  using Loan = std::unique_ptr<Stacks, Return>;

  /// Each stack is two of the 65,530 mappings that Linux gives a process. So that many cores can't
  /// use them up, only `limit` exist at once.
  explicit StackPool(std::size_t limit = 16384) : limit_(limit) {}

  /// At least `count` stacks. It waits while the limit allows no more.
  Loan borrow(std::size_t count);

 private:
  std::size_t limit_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Stacks>> idle_;
  std::size_t total_ = 0;
};

}  // namespace kerndock
