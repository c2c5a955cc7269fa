#pragma once

// What a device must offer for other processes to work on its memory.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backend/queue.hpp"
#include "base/file.hpp"
#include "base/interface.hpp"

namespace kerndock::backend {

/// Tells another process how far a queue has come, in a way that outlasts a fault.
class Beacon : public Interface {
 public:
  /// Has its word take `value`, once the queue's work so far is done.
  virtual void signal(Queue& queue, std::uint64_t value) = 0;
};

/// Any thread may use it.
class Sharing : public Interface {
 public:
  enum class Side : std::uint8_t { device, pinned };

  /// Sizes and addresses are multiples of this.
  static constexpr std::size_t page = std::size_t{2} << 20;

  /// Whether the system maps it, and not a driver. The two keep to addresses of their own.
  [[nodiscard]] virtual bool is_hosts(Side side) const = 0;
  /// The same in every process that has this very device.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// New memory. Throws `out_of_memory`.
  virtual Descriptor create(std::size_t bytes, Side side) = 0;
  /// Puts what any process created at `place`, for as long as the result lasts. That is null if the
  /// place is taken.
  virtual std::shared_ptr<void> map(const Descriptor& memory, std::span<std::byte> place,
                                    Side side) = 0;

  /// `word` starts a page of the host's, and must outlive the result.
  virtual std::unique_ptr<Beacon> make_beacon(std::atomic<std::uint64_t>& word) = 0;
};

}  // namespace kerndock::backend
