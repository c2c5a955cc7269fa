#include "memory/losses.hpp"

#include <algorithm>
#include <mutex>

namespace kerndock::memory {

void Losses::cut(std::vector<Doubt>& doubts, std::size_t first, const Area& area) {
  const auto is_covered = [&](const Doubt& doubt) { return area.covers(doubt.area); };
  doubts.erase(std::remove_if(doubts.begin() + first, doubts.end(), is_covered), doubts.end());
  for (std::size_t index = first; area.pattern == 0 && index < doubts.size(); ++index) {
    const Doubt old = doubts[index];
    if (!old.area.range.overlaps(area.range)) continue;
    const Area before{{old.area.range.start, area.range.start}};
    const Area after{{area.range.end, old.area.range.end}};
    const bool has_before = before.range.start < before.range.end;
    doubts[index].area = has_before ? before : after;
    if (has_before && after.range.start < after.range.end) doubts.push_back({after, old.ticket});
  }
}

void Losses::refuse_if_lost() {
  std::vector<Doubt> doubts;
  find({ByteRange::everything()}, doubts);
  for (const Doubt& doubt : doubts) {
    doubt.ticket.wait();
    if (!doubt.ticket.is_lost()) continue;
    throw doubt.ticket.report_to_user(
        "can't be used until a runtime that isolates has wholly written it again");
  }
}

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
    return (is_implied && area.covers(doubt.area)) || doubt.ticket.is_done();
  });
  if (is_whole) cut(doubts_, 0, area);
  if (ticket) doubts_.push_back({area, *ticket});
  has_any_.store(!doubts_.empty(), std::memory_order_relaxed);
}

}  // namespace kerndock::memory
