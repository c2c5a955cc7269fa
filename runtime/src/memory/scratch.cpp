#include "memory/scratch.hpp"

#include <bit>
#include <thread>
#include <utility>

namespace kerndock::memory {

ScratchStack::Frame::Frame(ScratchStack& stack, std::size_t bytes) : stack_(stack), bytes_(bytes) {
  if (bytes == 0) return;
  Timeline& timeline = stack.timeline_;
  timeline.pool()->check_room(stack.bytes_in_use_ + bytes);
  stack.enter();
  try {
    if (timeline.is_captured()) {
      data_ = static_cast<std::byte*>(stack.captured_block(bytes));
    } else if (bytes <= most_kept) {
      data_ = static_cast<std::byte*>(stack.kept_block(bytes));
    } else {
      not_kept_ = timeline.pool()->allocate(timeline.queue(), bytes);
      data_ = static_cast<std::byte*>(not_kept_.data);
      bytes_ = 0;
    }
  } catch (...) {
    stack.leave();
    throw;
  }
  stack.bytes_in_use_ += bytes_;
}

ScratchStack::Frame::~Frame() {
  if (data_ == nullptr) return;
  Timeline& timeline = stack_.timeline_;
  if (not_kept_.data != nullptr) timeline.pool()->release(timeline.queue(), not_kept_);
  stack_.bytes_in_use_ -= bytes_;
  stack_.leave();
}

ScratchStack::~ScratchStack() {
  if (is_known_to_pool_) timeline_.pool()->remove_keeper(this);
}

void ScratchStack::enter() {
  if (!std::exchange(is_known_to_pool_, true)) {
    timeline_.pool()->add_keeper(this, [this] { give_back(); });
  }
  if (depth_++ != 0) return;
  while (is_taken_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

void ScratchStack::leave() {
  if (--depth_ == 0) is_taken_.store(false, std::memory_order_release);
}

void ScratchStack::give_back() {
  if (is_taken_.exchange(true, std::memory_order_acquire)) return;
  const auto blocks = std::exchange(kept_, {});
  is_taken_.store(false, std::memory_order_release);
  for (const std::unique_ptr<Allocation>& block : blocks) {
    if (block) block->release_if_finished();
  }
}

void* ScratchStack::kept_block(std::size_t bytes) {
  if (kept_.size() < depth_) kept_.resize(depth_);
  std::unique_ptr<Allocation>& block = kept_[depth_ - 1];
  if (!block || block->bytes() < bytes) [[unlikely]] {
    block.reset();
    block = std::make_unique<Allocation>(timeline_, std::bit_ceil(bytes), true);
  }
  block->order(timeline_, timeline_.begin_step(), ByteRange::everything(), Access::write);
  return block->data();
}

void* ScratchStack::captured_block(std::size_t bytes) {
  backend::NativeStreams& streams = *timeline_.device().native_streams();
  const std::uint64_t capture = streams.identify_capture(timeline_.native());
  if (std::exchange(capture_, capture) != capture) captured_.clear();
  if (captured_.size() < depth_) captured_.resize(depth_);
  std::shared_ptr<Allocation> block = captured_[depth_ - 1].lock();
  if (block && block->bytes() >= bytes) return block->data();

  // To allocate on the captured stream would put that in the graph, where a loop can't have it.
  const auto aside = std::make_shared<Timeline>(timeline_.pool(), timeline_.device().make_queue(0),
                                                Timeline::Owner::runtime);
  block = std::make_shared<Allocation>(*aside, bytes, true);
  aside->end_step();
  aside->synchronize();
  streams.when_capture_is_destroyed(timeline_.native(),
                                    [block]() mutable { Allocation::postpone(std::move(block)); });
  captured_[depth_ - 1] = block;
  return block->data();
}

}  // namespace kerndock::memory
