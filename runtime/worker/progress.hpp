#pragma once

// Keeping the board up to date with what a worker has finished, and watching its device meanwhile.

#include <chrono>
#include <functional>
#include <memory>

#include "backend/worker/board.hpp"
#include "memory/timeline.hpp"

namespace kerndock::worker {

using namespace backend::worker;

class Progress {
 public:
  explicit Progress(Board& board) : board_(board) {}

  /// Until this, it has no device.
  void follow(memory::Timeline& timeline, backend::Sharing& sharing, bool is_exact);

  /// Of the next request.
  void begin() { board_.begun.store(++begun_, std::memory_order_release); }
  [[nodiscard]] Sequence begun() const { return begun_; }

  /// Has the request count as finished, once the device has done what it has been given so far.
  void note() { note(begun_); }
  /// The same for a launch, unless blame need not be exact and more requests are waiting.
  void note_launch(bool has_more);
  /// Notes those before it, if that was put off.
  void catch_up();
  /// Waits for the device, so that whatever goes wrong next is this request's alone.
  void finish_earlier();
  /// The same, and the request has then finished too.
  void finish_now();

  /// Waits for the host, and sleeps once the device is idle. It throws if that faults.
  void wait_until(const std::function<bool()>& is_ready);

 private:
  void note(Sequence request);
  void set_finished(Sequence request);

  Board& board_;
  memory::Timeline* timeline_ = nullptr;
  std::unique_ptr<backend::Beacon> beacon_;
  bool is_exact_ = true;
  bool is_asynchronous_ = false;
  Sequence begun_ = 0;
  Sequence noted_ = 0;
};

}  // namespace kerndock::worker
