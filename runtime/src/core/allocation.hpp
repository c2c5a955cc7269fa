#pragma once

#include <cstddef>
#include <string>

#include "core/ordering.hpp"
#include "core/timeline.hpp"

namespace kerndock {

/// Memory from a device's pool. It goes back after the work that uses it, on whichever streams.
class Allocation {
 public:
  Allocation(Timeline& timeline, std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  Ordering ordering;

  [[nodiscard]] void* data() const { return data_; }
  /// `cpu` or `cuda:N`.
  [[nodiscard]] const std::string& device() const { return device_; }

 private:
  std::string device_;
  void* data_ = nullptr;
};

}  // namespace kerndock
