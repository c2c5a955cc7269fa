#include "core/allocation.hpp"

#include <algorithm>
#include <utility>

#include "kerndock/error.hpp"

namespace kerndock {

struct Allocation::Postponed {
  std::atomic<bool> any{false};
  std::mutex mutex;
  std::vector<Memory> list;

  static Postponed& instance() {
    // Never destroyed: a static Buffer may outlive any static of ours.
    static Postponed& kept = *std::make_unique<Postponed>().release();
    return kept;
  }
};

Allocation::Allocation(Timeline& timeline, std::size_t bytes) : device_(timeline.device().name) {
  release_postponed();
  // The memory exists from this point of the stream on, as if it had been written here.
  ordering.order(timeline, Access::write);
  memory_ = {timeline.pool()->allocate(timeline.queue(), bytes), bytes, timeline.pool(), {}, {}};
}

Allocation::Allocation(std::string device, void* data, std::shared_ptr<const void> owner)
    : device_(std::move(device)), memory_{data, 0, nullptr, std::move(owner), {}} {}

Allocation::~Allocation() {
  if (!memory_.pool && !memory_.owner) return;
  memory_.users = ordering.take_users();
  release(std::move(memory_));
}

void Allocation::release(Memory memory) noexcept {
  const auto is_captured = [](const auto& user) { return user->queue().is_captured(); };
  if (std::any_of(memory.users.begin(), memory.users.end(), is_captured)) {
    Postponed& postponed = Postponed::instance();
    const std::lock_guard lock(postponed.mutex);
    postponed.list.push_back(std::move(memory));
    postponed.any = true;
    return;
  }
  try {
    for (const std::shared_ptr<Timeline>& user : memory.users) {
      if (!memory.pool) {
        user->queue().mark()->wait();
      } else if (user != memory.users.front()) {
        memory.users.front()->queue().wait_for(user->queue());
      }
    }
    if (memory.pool) memory.pool->release(memory.users.front()->queue(), memory.data, memory.bytes);
  } catch (const Error&) {
    // The device has faulted, or the driver has gone. Memory that may be in use is best left alone.
  }
}

void Allocation::release_postponed() noexcept {
  Postponed& postponed = Postponed::instance();
  if (!postponed.any.load(std::memory_order_relaxed)) return;
  std::unique_lock lock(postponed.mutex);
  std::vector<Memory> list = std::exchange(postponed.list, {});
  postponed.any = false;
  lock.unlock();
  for (Memory& memory : list) release(std::move(memory));
}

}  // namespace kerndock
