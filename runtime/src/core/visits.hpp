#pragma once

// The streams of other libraries that one thread has lately queued single calls on.

#include <cstdint>
#include <memory>
#include <vector>

#include "core/context.hpp"
#include "core/stream_state.hpp"

namespace kerndock {

/// Each has a stream of ours, with its own order and scratch, so that none waits for another.
class Visits {
 public:
  /// For `native`, a stream of that GPU which lasts at least until the next call of this.
  const std::shared_ptr<StreamState>& stream_for(const std::shared_ptr<Context>& context,
                                                 void* native, int gpu);

 private:
  /// As many as PyTorch has of one priority.
  static constexpr std::size_t most_kept = 32;

  struct Visited {
    int gpu;
    backend::NativeStreams* streams;
    void* native;
    std::uint64_t identity;
    std::shared_ptr<StreamState> stream;
  };

  std::vector<Visited> visited_;  ///< The latest first.
};

}  // namespace kerndock
