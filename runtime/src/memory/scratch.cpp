#include "memory/scratch.hpp"

#include <bit>
#include <utility>

#include "memory/aside.hpp"

namespace kerndock::memory {

void* ScratchStack::Frame::take_slow_path() {
  Timeline& timeline = stack_.timeline_;
  try {
    if (timeline.is_captured()) return stack_.captured_block(bytes_);
    if (bytes_ <= most_kept) return stack_.grow(bytes_);
    not_kept_ = timeline.pool()->allocate(timeline.queue(), std::exchange(bytes_, 0));
    return not_kept_.data;
  } catch (...) {
    stack_.leave();
    throw;
  }
}

ScratchStack::~ScratchStack() {
  if (is_known_to_pool_) timeline_.pool()->remove_keeper(this);
}

void ScratchStack::wait_for_pool() {
  const auto paused = timeline_.pool()->pause_reclaiming();
  is_taken_.store(true, std::memory_order_relaxed);
}

void ScratchStack::give_back() {
  if (is_taken_.exchange(true, std::memory_order_acquire)) return;
  std::vector<std::unique_ptr<Allocation>> blocks;
  if (timeline_.has_point_after(last_use_)) blocks.swap(kept_);
  is_taken_.store(false, std::memory_order_release);
  for (const std::unique_ptr<Allocation>& block : blocks) {
    if (block) block->release_if_finished();
  }
}

void* ScratchStack::grow(std::size_t bytes) {
  if (!std::exchange(is_known_to_pool_, true)) {
    timeline_.pool()->add_keeper(this, [this] { give_back(); });
  }
  if (kept_.size() < depth_) kept_.resize(depth_);
  std::unique_ptr<Allocation>& block = kept_[depth_ - 1];
  block.reset();
  block = std::make_unique<Allocation>(timeline_, std::bit_ceil(bytes), true);
  return use(*block);
}

void* ScratchStack::captured_block(std::size_t bytes) {
  backend::NativeStreams& streams = *timeline_.device().native_streams();
  const std::uint64_t capture = streams.identify_capture(timeline_.native());
  if (std::exchange(capture_, capture) != capture) captured_.clear();
  if (captured_.size() < depth_) captured_.resize(depth_);
  std::shared_ptr<Allocation> block = captured_[depth_ - 1].lock();
  if (block && block->bytes() >= bytes) return block->data();

  block = allocate_aside(
      timeline_, [&](Timeline& aside) { return std::make_shared<Allocation>(aside, bytes, true); });
  give_to_capture(timeline_, block);
  captured_[depth_ - 1] = block;
  return block->data();
}

}  // namespace kerndock::memory
