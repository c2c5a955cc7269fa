#pragma once

// Showing dispatches in a profiler's timeline.

#include <string>

namespace kerndock::backend {

/// An NVTX range on this thread, which Nsight shows.
class ProfilerRange {
 public:
  /// Whether a profiler has asked for them.
  static bool is_wanted();

  explicit ProfilerRange(const std::string& name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible)
};

}  // namespace kerndock::backend
