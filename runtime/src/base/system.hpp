#pragma once

// Facts about this process and this machine.

#include <cstddef>
#include <optional>
#include <string>

#include "base/fork.hpp"

namespace kerndock {

/// An environment variable. One that is empty counts as not set.
std::optional<std::string> environment(const char* name);

/// How many cores this process may run on, and has the time for.
std::size_t core_count();

/// Of the processor. It is 0 where the system doesn't say.
std::size_t largest_cache_bytes();

/// In bytes, and within the limits of the process's control group.
struct HostMemory {
  std::size_t free;
  std::size_t total;
  /// To touch more than this would get the process killed.
  std::size_t obtainable;
};
HostMemory host_memory();
/// Whether the process could touch that much more. Linux grants more than a control group allows,
/// and kills the process that then uses it.
bool host_has_room_for(std::size_t bytes);
[[noreturn]] void refuse_host_memory(std::size_t bytes);

/// Whether the processor has AVX2, FMA and the rest of that level.
bool has_x86_64_v3();
/// Whether another process is tracing this one.
bool is_being_debugged();

/// Whether `fence_all_threads` can be used.
bool can_fence_all_threads();
/// Has the effect of a full memory fence in every thread of this process. It is slow.
void fence_all_threads();

/// Changes in a forked child.
int process_id();

/// Whether standard error is a terminal that can redraw a line.
bool has_terminal();

/// Sends the process's standard output to standard error, for as long as it lives.
class DivertedOutput {
 public:
  DivertedOutput();
  DivertedOutput(const DivertedOutput&) = delete;
  DivertedOutput& operator=(const DivertedOutput&) = delete;
  ~DivertedOutput();

 private:
  int original_;
};

}  // namespace kerndock
