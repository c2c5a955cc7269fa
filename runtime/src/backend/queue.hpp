#pragma once

// The work that a back end is given, now or for later.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/interface.hpp"
#include "bind/call.hpp"

namespace kerndock::backend {

class Function;

/// `rows` runs of `width` units, `pitch` bytes apart, each set to `value`.
struct Fill {
  void* target = nullptr;
  std::uint32_t value = 0;
  std::size_t unit = 1;  ///< 1 byte; or for one row, 2 or 4. The target is aligned to it.
  std::size_t width = 0;
  std::size_t pitch = 0;
  std::size_t rows = 1;
};

/// Takes work on the device's own memory, to be done in order. None of it is empty.
class Sink : public Interface {
 public:
  virtual void launch(const Function& function, const bind::Call& call) = 0;
  /// The two don't overlap.
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void fill(const Fill& fill) = 0;
};

/// Steps that a device can run many times, each after some earlier ones. A step is what the sink is
/// given from one `add_step` or `revisit` to the next.
class DeviceGraph : public Sink {
 public:
  /// Steps are numbered from 0. All are added before the first `finish`.
  virtual void add_step(std::span<const std::size_t> after) = 0;
  /// What follows replaces that step's work.
  virtual void revisit(std::size_t step) = 0;
  /// Makes it ready to replay. Returns false if a step changed too much: then it is of no more use.
  [[nodiscard]] virtual bool finish() = 0;
};

/// A point in a queue's work. Any thread may use it.
class Marker : public Interface {
 public:
  std::string device;

  [[nodiscard]] virtual bool is_reached() const = 0;
  virtual void wait() const = 0;
  /// Both are of one device, and have been reached.
  [[nodiscard]] virtual double milliseconds_since(const Marker& start) const = 0;
};

/// Pinned memory and as much device memory, through which a call's small host arguments travel.
struct Mailbox {
  static constexpr std::size_t bytes = std::size_t{256} << 10;

  std::byte* host = nullptr;
  std::byte* device = nullptr;
};

/// Work that is done in order. One thread at a time queues it, but any thread may call `release`,
/// `wait_for` a queue, `synchronize`, `is_idle` and `is_captured`.
class Queue : public Sink {
 public:
  /// Runs `action` now, with the device made current for it.
  virtual void enter(const std::function<void()>& action) = 0;
  virtual void replay(const DeviceGraph& graph) = 0;

  /// `bytes` is not 0.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;

  /// `source` may be changed once this returns.
  virtual void upload(void* target, const void* source, std::size_t bytes) = 0;
  /// `target` is filled by the next `synchronize`.
  virtual void download(void* target, const void* source, std::size_t bytes) = 0;
  /// The queue's own, whose halves `copy` takes. They are null where it wouldn't pay.
  virtual Mailbox mailbox() = 0;

  /// Has later work wait for what `other`, a queue on the same device, has been given so far.
  virtual void wait_for(Queue& other) = 0;
  /// `marker` is of the same device.
  virtual void wait_for(const Marker& marker) = 0;
  virtual std::unique_ptr<Marker> mark() = 0;
  virtual void synchronize() = 0;
  [[nodiscard]] virtual bool is_idle() = 0;

  /// Has later work wait for what another library's stream has been given so far, and the reverse.
  virtual void follow(void* native) = 0;
  virtual void lead(void* native) = 0;
  /// For a queue that was adopted: gives its work to `native` until `leave`, and after that to a
  /// stream of its own. Only `in_order` does the work of the one follow that of the other.
  virtual void visit(void* native, bool in_order) = 0;
  virtual void leave(bool in_order) noexcept = 0;

  /// Whether another library is capturing it into a graph, so that it is running nothing.
  [[nodiscard]] virtual bool is_captured() = 0;
  /// Says that it will be given no more work but releases and waits.
  virtual void close() noexcept = 0;
  [[nodiscard]] virtual void* native() const = 0;
};

}  // namespace kerndock::backend
