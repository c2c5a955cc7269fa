#pragma once

// How Python's threads share a stream.

#include <atomic>
#include <cstdint>
#include <thread>

#include "gil.hpp"

namespace kerndock::python {

/// Has threads take turns, in the order that they came, and lets one come again during its turn.
/// A turn begins and ends with the GIL, so it needs no locked instruction unless someone waits.
class Turnstile {
 public:
  class Turn {
   public:
    explicit Turn(Turnstile& turnstile) : turnstile_(turnstile) { turnstile.enter(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { turnstile_.leave(); }

   private:
    Turnstile& turnstile_;
  };

 private:
  void enter() {
    if (owner_ != std::this_thread::get_id()) {
      const std::uint32_t ticket = next_++;
      for (std::uint32_t now = 0; (now = serving_.load()) != ticket;) {
        without_gil([&] { serving_.wait(now); });
      }
      owner_ = std::this_thread::get_id();
    }
    ++depth_;
  }

  void leave() {
    if (--depth_ != 0) return;
    owner_ = {};
    const std::uint32_t following = serving_.load() + 1;
    if (following == next_) return serving_.store(following, std::memory_order_release);
    serving_.store(following);
    serving_.notify_all();
  }

  std::thread::id owner_;
  int depth_ = 0;
  std::uint32_t next_ = 0;
  std::atomic<std::uint32_t> serving_{0};
};

}  // namespace kerndock::python
