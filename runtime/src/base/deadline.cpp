#include "base/deadline.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/fail.hpp"
#include "base/interruption.hpp"

namespace kerndock {

Deadline::Deadline(Seconds limit) : limit_(limit) {
  if (std::isnan(limit.count())) fail(Code::bad_argument, "a wait's time limit is not a number");
}

bool Deadline::wait(const std::function<bool(Seconds)>& wait) const {
  for (;;) {
    const Seconds left = std::clamp<Seconds>(limit_ - elapsed(), {}, interruption_period);
    if (wait(left)) return true;
    if (left == Seconds::zero()) return false;
    check_interruption_of_wait(start_, std::chrono::steady_clock::now());
  }
}

bool Deadline::poll(const std::function<bool()>& is_done) const {
  // The shortest sleep takes about as long as this.
  constexpr std::chrono::microseconds spin{100};
  constexpr std::chrono::milliseconds longest_sleep{1};
  return wait([&](Seconds left) {
    if (is_done()) return true;
    const Seconds so_far = elapsed();
    if (so_far > spin) {
      std::this_thread::sleep_for(std::min<Seconds>({so_far / 8, longest_sleep, left}));
    }
    return false;
  });
}

}  // namespace kerndock
