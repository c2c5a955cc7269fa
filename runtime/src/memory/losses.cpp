#include "memory/losses.hpp"

#include <algorithm>
#include <mutex>

namespace kerndock::memory {

void Losses::find(const Area& area, std::vector<Doubt>& found) {
  const std::lock_guard lock(mutex_);
  for (const Doubt& doubt : doubts_) {
    const ByteRange& range = doubt.area.range;
    if (!range.overlaps(area.range) || doubt.ticket.is_done()) continue;
    const ByteRange common{std::max(range.start, area.range.start),
                           std::min(range.end, area.range.end)};
    found.push_back({common == area.range ? area : Area{common}, doubt.ticket});
  }
}

void Losses::note_write(const Area& area, bool is_whole,
                        const std::optional<backend::worker::Ticket>& ticket) {
  if (area.range.empty()) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(doubts_, [&](const Doubt& doubt) {
    const bool is_implied = ticket && ticket->process == doubt.ticket.process &&
                            ticket->request >= doubt.ticket.request;
    return ((is_whole || is_implied) && area.covers(doubt.area)) || doubt.ticket.is_done();
  });
  for (std::size_t index = 0; is_whole && area.pattern == 0 && index < doubts_.size(); ++index) {
    const Doubt old = doubts_[index];
    if (!old.area.range.overlaps(area.range)) continue;
    const Area before{{old.area.range.start, area.range.start}};
    const Area after{{area.range.end, old.area.range.end}};
    const bool has_before = before.range.start < before.range.end;
    doubts_[index].area = has_before ? before : after;
    if (has_before && after.range.start < after.range.end) doubts_.push_back({after, old.ticket});
  }
  if (ticket) doubts_.push_back({area, *ticket});
}

}  // namespace kerndock::memory
