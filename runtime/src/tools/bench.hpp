#pragma once

// `kerndock bench`: timing one call.

#include <cstdint>
#include <optional>
#include <string>

#include "tools/run.hpp"

namespace kerndock::tools {

/// Each time is a median, for one call.
struct BenchReport {
  std::string kernel;
  std::string device;
  std::string model;
  std::int64_t calls = 0;  ///< How many were timed.
  double device_microseconds = 0;
  /// To check and queue it. On the CPU that includes running it, so there is none.
  std::optional<double> host_microseconds;
  /// What the schema says that it reads and writes. An `inout` counts twice.
  std::int64_t bytes = 0;
  /// How many sets of buffers took turns, and whether together they are twice the cache's size.
  std::int64_t buffer_sets = 1;
  bool outgrows_cache = false;
  /// Bytes read and written by a large copy.
  double copy_gigabytes_per_second = 0;

  [[nodiscard]] double gigabytes_per_second() const {
    return static_cast<double>(bytes) / device_microseconds / 1000;
  }
};

/// Times a call on buffers in the device's memory. Inputs that aren't given get seeded values.
BenchReport bench_kernel(const Config& config, const RunOptions& options);

}  // namespace kerndock::tools
