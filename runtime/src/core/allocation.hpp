#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "core/ordering.hpp"
#include "core/timeline.hpp"

namespace kerndock {

/// Memory that a device can reach. It is let go after the work that uses it, on whichever streams.
class Allocation : public std::enable_shared_from_this<Allocation> {
 public:
  /// From the timeline's pool.
  Allocation(Timeline& timeline, std::size_t bytes);
  /// Someone else's. If there is an `owner`, the destructor waits for the work before dropping it.
  Allocation(std::string device, void* data, std::shared_ptr<const void> owner);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  Ordering ordering;

  [[nodiscard]] void* data() const { return memory_.data; }
  /// 0 for someone else's.
  [[nodiscard]] std::size_t bytes() const { return memory_.bytes; }
  /// `cpu` or `cuda:N`.
  [[nodiscard]] const std::string& device() const { return device_; }

  /// Nothing can be freed on a stream while another library captures it. This frees what had to be
  /// put off for that, if it now can be.
  static void release_postponed() noexcept;

 private:
  struct Memory {
    void* data = nullptr;
    std::size_t bytes = 0;
    std::shared_ptr<Pool> pool;
    std::shared_ptr<const void> owner;
    std::vector<std::shared_ptr<Timeline>> users;  ///< Once the allocation has gone.
  };
  struct Postponed;

  static void release(Memory memory) noexcept;

  std::string device_;
  Memory memory_;
};

}  // namespace kerndock
