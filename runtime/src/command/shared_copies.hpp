#pragma once

// Taking a call's buffers that only one process can reach to memory that all can, and back.

#include "backend/worker/mixed_queue.hpp"
#include "command/copy_layout.hpp"
#include "memory/timeline.hpp"

namespace kerndock::command {

/// The copies are in one block from the pool, to which it goes back, in stream order, with this
/// object. The call is then as it was.
class SharedCopies {
 public:
  /// `caller` is the isolated host function that makes the call, or null. Any address of the
  /// device's that is not shared is then its worker's.
  SharedCopies(KernelCall& call, const Effects& effects, memory::Timeline& timeline,
               const backend::worker::IsolatedFunction* caller);
  SharedCopies(const SharedCopies&) = delete;
  SharedCopies& operator=(const SharedCopies&) = delete;
  ~SharedCopies();

  /// Queues the copies, and points the call at them.
  void send();
  /// Queues copies back of what the kernel writes, and of no gap in that.
  void fetch();
  /// Once those are done, puts any results that are not there yet in the caller's memory.
  void deliver() const;

 private:
  void copy(CopyLayout::Space space, const backend::RowCopy& rows);
  void copy_in(const backend::worker::IsolatedFunction& function, const backend::RowCopy& rows);
  [[nodiscard]] bool is_staged(CopyLayout::Space space) const {
    return staging_ != nullptr && space == CopyLayout::Space::host;
  }

  KernelCall& call_;
  backend::worker::MixedQueue& queue_;
  memory::Pool& pool_;
  const backend::worker::IsolatedFunction* caller_;
  /// The one whose worker does all of the call, if one does.
  const backend::worker::IsolatedFunction* callee_;
  CopyLayout layout_;
  /// Pinned, and laid out as the block. With it the worker moves a little host data itself, which
  /// saves the GPU two changes of context.
  std::byte* staging_ = nullptr;
  memory::Pool::Block block_;
};

}  // namespace kerndock::command
