#include "core/ordering.hpp"

#include <algorithm>

namespace kerndock {

void Ordering::order(Timeline& timeline, Access access) {
  const std::lock_guard lock(mutex_);
  auto& [may_read, may_write] = allowed_;
  const std::shared_ptr<Timeline> self = timeline.shared_from_this();
  const bool other_wrote = writer_ != nullptr && writer_ != self;

  if (access == Access::write) {
    // Even if this one has read since: the writer may have gone on reading, and is not listed.
    if (other_wrote) timeline.queue().wait_for(writer_->queue());
    for (const auto& reader : readers_) {
      if (reader != self) timeline.queue().wait_for(reader->queue());
    }
    may_read = may_write = timeline.bit();
    readers_.clear();
    writer_ = self;
  } else if (writer_ != self &&
             std::find(readers_.begin(), readers_.end(), self) == readers_.end()) {
    if (other_wrote) timeline.queue().wait_for(writer_->queue());
    forget_finished_readers();
    readers_.push_back(self);
    may_write = 0;
    may_read |= timeline.bit();
  }
}

// Or memory that is never written again would keep every stream that ever read it.
void Ordering::forget_finished_readers() {
  std::erase_if(readers_, [&](const std::shared_ptr<Timeline>& reader) {
    if (!reader->is_finished()) return false;
    allowed_[static_cast<std::size_t>(Access::read)] &= ~reader->bit();
    return true;
  });
}

std::vector<std::shared_ptr<Timeline>> Ordering::take_users() {
  if (writer_) readers_.insert(readers_.begin(), std::move(writer_));
  return std::move(readers_);
}

}  // namespace kerndock
