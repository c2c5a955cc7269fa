#pragma once

// After a kernel crashes, every call on its GPU fails until the process ends. The driver says only
// that something crashed, so this keeps track of what could have.

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <string>
#include <vector>

namespace kerndock::backend::cuda {

/// Whether `result` reports such a crash.
bool is_fault(CUresult result);

/// A copy of `name` that lasts until the process ends.
const char* lasting_name(const std::string& name);

/// The kernels that one queue has launched since it was last known to be idle.
class InFlight {
 public:
  explicit InFlight(int ordinal);
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  /// What is still noted stays under suspicion.
  ~InFlight();

  /// `name` is from `lasting_name`.
  void note(const char* name) {
    const std::size_t count = count_.load(std::memory_order_relaxed);
    if (count != 0 && names_[(count - 1) % names_.size()].load(std::memory_order_relaxed) == name) {
      return;
    }
    names_[count % names_.size()].store(name, std::memory_order_relaxed);
    count_.store(count + 1, std::memory_order_release);
  }

  void clear() { count_.store(0, std::memory_order_relaxed); }

  /// Oldest first. Any thread may ask.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::atomic<std::size_t> count_{0};
  std::array<std::atomic<const char*>, 32> names_{};
  int ordinal_;
};

/// The message for a fault on that GPU. Later calls return the one that the first call made.
std::string describe_fault(int ordinal, const std::string& cause);

}  // namespace kerndock::backend::cuda
