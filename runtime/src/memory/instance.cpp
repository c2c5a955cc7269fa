#include "memory/instance.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "memory/aside.hpp"
#include "schema/layout.hpp"

namespace kerndock::memory {
namespace {

std::shared_ptr<Allocation> allocate_zeros(Timeline& timeline, std::size_t bytes) {
  const auto allocate = [bytes](Timeline& on) {
    auto made = std::make_shared<Allocation>(on, bytes);
    on.queue().fill({.target = made->data(), .width = bytes});
    return made;
  };
  return timeline.is_step_captured() ? allocate_aside(timeline, allocate) : allocate(timeline);
}

}  // namespace

[[gnu::hot]] Instance::Turn::Turn(Instance& instance) : whole_(instance.whole_) {
  const std::thread::id thread = std::this_thread::get_id();
  // No other thread ever stores this one's id.
  if (whole_->turns_thread_.load(std::memory_order_relaxed) == thread) {
    fail(Code::bad_argument,
         "its instance is in the midst of a call on another stream, so a callback can't use it");
  }
  whole_->turn_.lock();
  whole_->turns_thread_.store(thread, std::memory_order_relaxed);
}

[[gnu::hot]] Instance::Turn::~Turn() {
  if (whole_ == nullptr) return;
  whole_->turns_thread_.store({}, std::memory_order_relaxed);
  whole_->turn_.unlock();
}

Instance& Instance::part(std::string_view key) {
  const std::lock_guard lock(parts_mutex_);
  if (const auto known = parts_.find(key); known != parts_.end()) return *known->second;
  Instance& added = *parts_.emplace(key, std::make_unique<Instance>()).first->second;
  added.whole_ = whole_;
  return added;
}

[[gnu::hot]] void* Instance::Kept::use(Timeline& timeline) {
  if (!allocation) return nullptr;
  allocation->order(timeline, timeline.begin_step(), ByteRange::everything(), Access::write);
  if (timeline.is_step_captured()) {
    const std::uint64_t now = device->native_streams()->identify_capture(timeline.native());
    if (capture != now) give_to_capture(timeline, allocation);
    capture = now;
  }
  return allocation->data();
}

[[gnu::hot]] void* Instance::Kept::use_as_state(Timeline& timeline) {
  void* memory = use(timeline);
  if (timeline.ledger() != nullptr && memory != nullptr) [[unlikely]] {
    timeline.ledger()->use_state({allocation, &allocation->losses}, [&] {
      timeline.queue().fill({.target = memory, .width = allocation->bytes()});
    });
  }
  return memory;
}

[[gnu::hot]] void* Instance::buffer(std::string_view name, Type type, const Layout& layout,
                                    Timeline& timeline, Undo& undo) {
  const auto known = std::ranges::find_if(
      buffers_, [&](const KeptBuffer& some) { return some.kept.is(name, timeline); });
  if (known != buffers_.end()) {
    if (known->type == type && known->layout.shape() == layout.shape() &&
        known->layout.strides() == layout.strides()) {
      return known->kept.use_as_state(timeline);
    }
    if (timeline.is_step_captured()) {
      fail(Code::not_recordable,
           "it would change from {} {} to {} {}, which another library's graph can't do; make one "
           "such call before the capture, or use another instance",
           to_string(known->type), to_string(known->layout.shape()), to_string(type),
           to_string(layout.shape()));
    }
  }
  const std::int64_t bytes = schema::size_in_bytes(layout.reach(), type);
  KeptBuffer fresh{{&timeline.device(), std::string(name),
                    bytes != 0 ? allocate_zeros(timeline, bytes) : nullptr},
                   type,
                   layout};
  if (known == buffers_.end()) {
    return buffers_.emplace_back(std::move(fresh)).kept.use_as_state(timeline);
  }
  undo.emplace_back([known, old = std::exchange(*known, std::move(fresh))] { *known = old; });
  return known->kept.use_as_state(timeline);
}

void* Instance::object(const ObjectKind& kind, const std::function<std::shared_ptr<void>()>& make,
                       Timeline& timeline) {
  objects_.remove_if([](const KeptObject& old) { return !old.survives && old.version.expired(); });
  for (KeptObject& known : objects_) {
    const bool is_for_this_code =
        (known.survives && kind.survives) || known.version.lock() == kind.version;
    if (known.kept.is(kind.name, timeline) && is_for_this_code) return known.kept.use(timeline);
  }
  const std::shared_ptr<void> made = make();
  Kept kept{&timeline.device(), std::string(kind.name),
            std::make_shared<Allocation>(timeline.device().info().gpu, made.get(), made)};
  return objects_.emplace_back(KeptObject{std::move(kept), kind.version, kind.survives})
      .kept.use(timeline);
}

}  // namespace kerndock::memory
