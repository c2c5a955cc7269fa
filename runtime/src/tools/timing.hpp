#pragma once

// Timing a call on the device, with buffers that take turns so that the cache doesn't flatter it.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kerndock/runtime.hpp"

namespace kerndock::tools {

/// In microseconds, as every time here is.
double device_time(Stream& stream, const std::function<void()>& work);

/// What the schema says that the call reads and writes. An `inout` counts twice.
std::int64_t bytes_moved(const Kernel& kernel, const SampleCall& call);

/// Sets of buffers for one call: enough to fill the device's cache twice, as far as a round of
/// calls can get through them, and there is room.
class Rotation {
 public:
  /// `make` gives the same call each time, with new buffers. It runs the kernel.
  Rotation(const Runtime& runtime, Stream stream, const Kernel& kernel, const Launch& launch,
           const std::function<SampleCall()>& make);

  /// Calls that take the sets in turn, one after another.
  struct Round {
    Graph graph;
    int calls = 0;
  };

  [[nodiscard]] std::size_t size() const { return sets_.size(); }
  [[nodiscard]] const SampleCall& first() const { return sets_.front(); }
  /// Whether no call finds the buffers still in the cache from their last turn.
  [[nodiscard]] bool outgrows_cache() const { return outgrows_cache_; }

  /// Of a kernel that takes the same call. It lasts about `wanted`, but has each `inout` only once.
  Round record(const Kernel& kernel, double wanted);
  /// Of each of its calls. They all start with the `inout` data that `make` gave.
  double time(const Round& round);
  void dispatch(const Kernel& kernel, int calls);

 private:
  double time_once(const Kernel& kernel);
  void refresh(std::size_t sets);

  Stream stream_;
  Launch launch_;
  std::vector<SampleCall> sets_;
  std::vector<AnyBuffer> fresh_;  ///< For each `inout`.
  bool outgrows_cache_ = false;
};

}  // namespace kerndock::tools
