#pragma once

// The hooks by which `kerndock check` steers and observes a launch on the CPU.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/interface.hpp"
#include "kerndock/abi/cpu.h"

namespace kerndock::backend {

/// Chooses the order in which a launch's threads run, and hears what they do. A watched launch runs
/// on the calling thread alone. Once it has begun, nothing here may throw.
class Watcher : public Interface {
 public:
  /// Returns the dynamic shared memory for its blocks.
  virtual void* begin_launch(const kerndock_cpu_launch& launch) = 0;
  /// Which of `count` blocks, or threads that are ready, goes next. They are numbered oldest first.
  virtual std::size_t choose(std::size_t count) = 0;

  virtual void begin_block(std::uint64_t block) = 0;
  /// A thread starts or goes on, and later waits or returns.
  virtual void thread_runs(std::uint32_t thread) = 0;
  virtual void thread_stops() = 0;
  virtual void block_met() = 0;
  virtual void lanes_met(std::uint32_t warp) = 0;
  /// Whether it is to hear of each access to global memory, from code that can tell.
  [[nodiscard]] virtual bool traces() const { return false; }
  /// `kind` is a KERNDOCK_NOTE.
  virtual void note(std::uint32_t kind, std::span<std::byte> memory) = 0;

  /// That of the latest access to memory, if the kernel tells.
  kerndock_cpu_line line{};
};

/// `(1, 0, 0)`, for the thread or block that has that number among `size`.
std::string spell_index(std::uint64_t number, std::span<const std::uint32_t, 3> size);

}  // namespace kerndock::backend
