#include "core/allocation.hpp"

#include <algorithm>
#include <utility>

#include "kerndock/error.hpp"

namespace kerndock {
namespace {

/// Has `later` wait for what `user` has queued; or the host, if it is null or that fails. Returns
/// whether either could.
bool wait_for(Timeline& user, Timeline* later) noexcept {
  if (&user == later) return true;
  for (Timeline* waiter : {later, static_cast<Timeline*>(nullptr)}) {
    try {
      waiter != nullptr ? waiter->queue().wait_for(user.queue()) : user.queue().mark()->wait();
      return true;
    } catch (const Error&) {
      continue;
    }
  }
  return false;
}

}  // namespace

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
  // If the device has faulted, or the driver has gone, memory that may be in use is best left
  // alone.
  for (const std::shared_ptr<Timeline>& user : memory.users) {
    if (!wait_for(*user, memory.pool ? memory.users.front().get() : nullptr)) return;
  }
  if (memory.pool) memory.pool->release(memory.users.front()->queue(), memory.data, memory.bytes);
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
