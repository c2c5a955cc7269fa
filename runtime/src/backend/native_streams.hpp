#pragma once

// Sharing streams with other libraries, for back ends whose queues have handles that those know.

#include <cstdint>
#include <functional>
#include <memory>

#include "backend/queue.hpp"
#include "base/interface.hpp"

namespace kerndock::backend {

/// Any thread may use it. A stream is a `cudaStream_t`, or the like, of this device.
class NativeStreams : public Interface {
 public:
  /// Which threads may use a queue on another library's stream.
  enum class Users : std::uint8_t { this_thread, any_thread };

  /// A queue whose work goes to `stream`, which it doesn't own. Destroying it doesn't touch that.
  virtual std::unique_ptr<Queue> adopt(void* stream, Users users) = 0;
  [[nodiscard]] virtual void* stream_of(const Queue& queue) const = 0;
  /// A number that no other stream will ever have. A handle may soon be another's. Each
  /// capture of a stream counts as a stream of its own.
  [[nodiscard]] virtual std::uint64_t identify(void* stream) const = 0;

  /// Has the work that `later` is given from now on wait for what `earlier` has been given so far.
  virtual void order(void* earlier, void* later) = 0;

  /// Whether another library is capturing it into a graph, so that it is running nothing.
  [[nodiscard]] virtual bool is_captured(void* stream) const noexcept = 0;
  /// For one that is: a number that no other capture has.
  [[nodiscard]] virtual std::uint64_t identify_capture(void* stream) const = 0;
  /// For one that is: has `ended` called once that graph can run no more, on a thread that must not
  /// use the device.
  virtual void when_capture_is_destroyed(void* stream, std::function<void()> ended) = 0;
};

}  // namespace kerndock::backend
