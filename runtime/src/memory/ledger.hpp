#pragma once

// Following what is lost with a worker, from each call to those that read its results.

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backend/queue.hpp"
#include "memory/losses.hpp"

namespace kerndock::backend::worker {
class MixedQueue;
}

namespace kerndock::memory {

/// A read or a write, with just the bytes that its schema gives it.
struct Use {
  Losses* losses = nullptr;  ///< Null for another library's array.
  Area area;
  Access access = Access::read;
  bool is_whole = true;  ///< Whether a write leaves nothing of what was there.
  std::string_view name{};
};

/// A stream's, in a runtime that isolates. One thread at a time may use it.
class Ledger {
 public:
  explicit Ledger(backend::Queue& queue);

  [[nodiscard]] backend::worker::MixedQueue& queue() const { return queue_; }

  /// Refuses `uses`, which come one after another, if one reads what is known to be lost.
  void check(std::span<const Use> uses, std::string_view user);
  /// Does that, and waits for the workers. Returns whether no earlier call of the stream is lost
  /// with no word to the host yet, nor any whose results they read.
  [[nodiscard]] bool wait_and_clear(std::span<const Use> uses, std::string_view user);
  /// Checks them likewise, and has `work` give the queue one call with those uses. If the call is
  /// lost, that is for the stream's next wait to report; or for this, if whoever reads its results
  /// would not ask us first. Inside another call it only runs `work`.
  void run(std::span<const Use> uses, std::string_view user, const std::function<void()>& work);

  /// Adds an instance's state to the call under way. It calls `start_afresh` if that is lost.
  void use_state(const std::shared_ptr<Losses>& state, const std::function<void()>& start_afresh);

 private:
  /// Leaves in `doubts_` what they read of other calls' results.
  void find_doubts(std::span<const Use> uses, std::string_view user);
  std::optional<backend::worker::Ticket> end_call(std::span<const Use> uses, bool is_whole);

  backend::worker::MixedQueue& queue_;
  bool is_in_call_ = false;
  std::vector<Losses::Doubt> doubts_;
  std::vector<std::shared_ptr<Losses>> states_;
};

}  // namespace kerndock::memory
