#include "progress.hpp"

#include <cstdio>

#include "backend/worker/spin.hpp"

namespace kerndock::worker {

using namespace std::chrono_literals;

void Progress::follow(memory::Timeline& timeline, backend::Sharing& sharing, bool is_exact) {
  beacon_ = sharing.make_beacon(board_.finished);
  timeline_ = &timeline;
  is_exact_ = is_exact;
  is_asynchronous_ = timeline.device().info().can.runs_gpu_code;
}

void Progress::note(Sequence request) {
  if (!is_asynchronous_) std::fflush(stdout);
  beacon_->signal(timeline_->queue(), noted_ = request);
}

void Progress::note_launch(bool has_more) {
  if (is_exact_ || !has_more || begun_ - noted_ >= Board::most_unnoted) note();
}

void Progress::catch_up() {
  if (noted_ + 1 < begun_) note(begun_ - 1);
}

void Progress::set_finished(Sequence request) {
  if (request > board_.finished) board_.finished = noted_ = request;
}

void Progress::finish_earlier() {
  if (timeline_ == nullptr) return;
  timeline_->synchronize();
  set_finished(begun_ - 1);
}

void Progress::finish_now() {
  finish_earlier();
  set_finished(begun_);
}

void Progress::wait_until(const std::function<bool()>& is_ready) {
  using Clock = std::chrono::steady_clock;
  const auto spin = is_asynchronous_ ? 200us : 50us;
  Clock::time_point start = Clock::now();
  for (bool was_busy = false; !is_ready();) {
    const Clock::duration waited = Clock::now() - start;
    if (waited < spin) {
      spin_once(waited);
    } else if (timeline_ != nullptr && !timeline_->poll()) {
      was_busy = true;
      board_.for_worker.sleep_unless(is_ready, nap_after(waited));
    } else if (std::exchange(was_busy, false)) {
      // The host may be about to give it more.
      board_.for_host.ring();
      start = Clock::now();
    } else {
      if (timeline_ != nullptr) timeline_->synchronize();  // That is when a GPU's kernels print.
      std::fflush(stdout);
      board_.for_worker.sleep_unless(is_ready, std::nullopt);
    }
  }
}

}  // namespace kerndock::worker
