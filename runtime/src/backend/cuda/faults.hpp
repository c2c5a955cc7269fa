#pragma once

// After a kernel crashes, every call on its GPU fails until the process ends. The driver says only
// that something crashed, so this keeps track of what could have.

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "backend/cuda/driver.hpp"
#include "backend/queue.hpp"

namespace kerndock::backend::cuda {

/// Whether `result` reports such a crash.
bool is_fault(CUresult result);

/// A copy of `name` that lasts until the process ends.
const char* lasting_name(const std::string& name);

/// The latest kernels that one queue has launched, and whether they are known to have finished.
class InFlight {
 public:
  struct Launched {
    const char* name;
    Tick tick;
    bool is_visit;
  };

  /// With `is_visit`, the stream's owner does the waiting, so we may never hear that work is done.
  InFlight(int ordinal, std::shared_ptr<QueueProgress> progress, bool is_visit);
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  /// What has not finished stays under suspicion.
  ~InFlight();

  /// `name` is from `lasting_name`.
  void note(const char* name) {
    std::size_t count = count_.load(std::memory_order_relaxed);
    if (name != last_name_) {
      entries_[count++ % entries_.size()].name.store(last_name_ = name, std::memory_order_relaxed);
      count_.store(count, std::memory_order_release);
    }
    entries_[(count - 1) % entries_.size()].tick.store(progress_->current(),
                                                       std::memory_order_relaxed);
  }

  /// Oldest first. Any thread may ask.
  [[nodiscard]] std::vector<Launched> unfinished() const;

 private:
  struct Entry {
    std::atomic<const char*> name{nullptr};
    std::atomic<Tick> tick{0};  ///< Of the last of a run of launches.
  };

  std::shared_ptr<QueueProgress> progress_;
  const char* last_name_ = nullptr;
  std::atomic<std::size_t> count_{0};
  std::array<Entry, 32> entries_{};
  int ordinal_;
  bool is_visit_;
};

/// The message for a fault on that GPU. Later calls return the one that the first call made.
std::string describe_fault(int ordinal, const std::string& cause);

}  // namespace kerndock::backend::cuda
