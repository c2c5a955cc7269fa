#include "memory/ledger.hpp"

#include <algorithm>

#include "backend/worker/mixed_queue.hpp"

namespace kerndock::memory {

using backend::worker::Ticket;

Ledger::Ledger(backend::Queue& queue) : queue_(backend::worker::as_mixed(queue)) {}

void Ledger::find_doubts(std::span<const Use> uses, std::string_view user) {
  doubts_.clear();
  for (const Use& use : uses) {
    if (use.losses == nullptr || use.access != Access::read) continue;
    const std::size_t first = doubts_.size();
    use.losses->find(use.area, doubts_);
    for (const Use* earlier = uses.data(); earlier != &use && doubts_.size() != first; ++earlier) {
      if (earlier->losses == use.losses && earlier->access == Access::write && earlier->is_whole) {
        Losses::cut(doubts_, first, earlier->area);
      }
    }
    for (const auto& [area, ticket] : std::span(doubts_).subspan(first)) {
      if (!ticket.is_known_lost()) continue;
      throw ticket.report_to_user(
          text("{}: {} can't be read until it is wholly written again", user, use.name));
    }
  }
}

void Ledger::check(std::span<const Use> uses, std::string_view user) {
  find_doubts(uses, user);
  doubts_.clear();
}

bool Ledger::wait_and_clear(std::span<const Use> uses, std::string_view user) {
  find_doubts(uses, user);
  const auto turns_out_lost = [](const Losses::Doubt& doubt) {
    doubt.ticket.wait();
    return doubt.ticket.is_lost();
  };
  const bool reads_a_loss = std::ranges::any_of(doubts_, turns_out_lost);
  doubts_.clear();
  return !reads_a_loss && !queue_.wait_finds_untold_loss();
}

std::optional<Ticket> Ledger::end_call(std::span<const Use> uses, bool is_whole) {
  is_in_call_ = false;
  std::optional<Ticket> verdict = queue_.end_call(is_whole);
  for (const Use& use : uses) {
    if (use.losses == nullptr || use.access != Access::write) continue;
    use.losses->note_write(use.area, is_whole && use.is_whole, verdict);
  }
  for (const auto& state : states_) state->note_write({ByteRange::everything()}, is_whole, verdict);
  states_.clear();
  return verdict;
}

void Ledger::run(std::span<const Use> uses, std::string_view user,
                 const std::function<void()>& work) {
  if (is_in_call_) return work();
  find_doubts(uses, user);
  queue_.begin_call();
  is_in_call_ = true;
  bool is_whole = false;
  try {
    for (const Losses::Doubt& doubt : doubts_) queue_.need(doubt.ticket);
    doubts_.clear();
    work();
    queue_.narrow_needs();
    is_whole = true;
  } catch (const Error& error) {
    if (!queue_.is_call_lost() || error.code() == Code::interrupted) {
      end_call(uses, false);
      if (error.code() == Code::interrupted) queue_.forget_interruptions();
      throw;
    }
  } catch (...) {
    end_call(uses, false);
    throw;
  }
  const std::optional<Ticket> verdict = end_call(uses, is_whole);
  const auto is_theirs = [](const Use& use) {
    return use.losses == nullptr && use.access == Access::write;
  };
  if (!verdict || !(queue_.is_shared() || std::ranges::any_of(uses, is_theirs))) return;
  verdict->wait();
  if (verdict->is_lost()) queue_.synchronize_workers();
}

void Ledger::use_state(const std::shared_ptr<Losses>& state,
                       const std::function<void()>& start_afresh) {
  const Area all{ByteRange::everything()};
  states_.push_back(state);
  std::vector<Losses::Doubt> doubts;
  state->find(all, doubts);
  // Until the host has been told, a call that would use it is lost too.
  if (std::ranges::any_of(doubts, &Ticket::is_known_lost, &Losses::Doubt::ticket)) {
    start_afresh();
    return state->note_write(all, true, std::nullopt);
  }
  for (const Losses::Doubt& doubt : doubts) queue_.need(doubt.ticket);
}

}  // namespace kerndock::memory
