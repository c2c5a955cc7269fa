#include "base/bell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace kerndock {

void Bell::wake_all() noexcept {
  ++rings_;
  ::syscall(SYS_futex, &rings_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Bell::sleep(std::uint32_t rings, Limit limit) noexcept {
  const std::int64_t nanoseconds = limit ? limit->count() : 0;
  const timespec time{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  ::syscall(SYS_futex, &rings_, FUTEX_WAIT, rings, limit ? &time : nullptr, nullptr, 0);
}

}  // namespace kerndock
