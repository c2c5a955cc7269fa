#include "backend/worker/claims.hpp"

#include <algorithm>
#include <utility>

#include "backend/worker/process.hpp"

namespace kerndock::backend::worker {

void Claims::forget_settled() {
  std::erase_if(claims_, [&](const Claim& claim) {
    if (!claim.is_heard || !*claim.is_heard) return claim.ticket.is_done();
    if (heard_of_.size() > 8 * most_told) heard_of_.erase(heard_of_.begin());
    heard_of_.push_back(claim.ticket.process->serial);
    return true;
  });
}

void Claims::add(const Ticket& ticket) {
  for (Claim& claim : claims_) {
    if (claim.ticket.process != ticket.process) continue;
    claim.ticket.request = std::max(claim.ticket.request, ticket.request);
    return claim.is_heard.reset();
  }
  forget_settled();
  const auto is_told = [](const Claim& claim) { return claim.ticket.is_known_lost(); };
  if (std::cmp_greater(std::ranges::count_if(claims_, is_told), most_told)) {
    claims_.erase(std::ranges::find_if(claims_, is_told));
  }
  claims_.push_back({ticket});
}

void Claims::add(const Claims& others) {
  forget_settled();
  for (const Claim& claim : others.claims_) {
    if (std::ranges::count(heard_of_, claim.ticket.process->serial) == 0) add(claim.ticket);
  }
}

void Claims::forget_interruptions() {
  std::erase_if(claims_, [](const Claim& claim) {
    return claim.ticket.is_lost() && claim.ticket.process->failure().is_interruption;
  });
}

std::vector<Ticket> Claims::open() const {
  std::vector<Ticket> tickets;
  for (const Claim& claim : claims_) {
    if (!claim.ticket.is_done() && !claim.ticket.is_reported()) tickets.push_back(claim.ticket);
  }
  return tickets;
}

const Ticket* Claims::untold_loss(std::uint64_t worker) const {
  for (const auto& [ticket, is_heard] : claims_) {
    const Process& process = *ticket.process;
    if (process.owner() == worker && process.is_over() && !process.is_reported &&
        ticket.is_lost()) {
      return &ticket;
    }
  }
  return nullptr;
}

Claims Claims::so_far() {
  forget_settled();
  for (Claim& claim : claims_) {
    if (!claim.is_heard) claim.is_heard = std::make_shared<std::atomic<bool>>(false);
  }
  return *this;
}

void Claims::report() const {
  std::vector<Error> errors;
  for (const Claim& claim : claims_) {
    if (!claim.ticket.is_lost()) continue;
    if (claim.is_heard) *claim.is_heard = true;
    errors.push_back(claim.ticket.report_to(queue_));
  }
  if (errors.empty()) return;
  std::stable_partition(errors.begin(), errors.end(),
                        [](const Error& error) { return error.code() != Code::data_lost; });
  std::string message;
  for (const Error& error : errors) {
    message += text("{}{}", message.empty() ? "" : "\n  also: ", error.what());
  }
  throw Error(errors.front().code(), message, errors.front().kernel());
}

void Claims::report_and_forget() {
  if (!claims_.empty()) so_far().report();
}

}  // namespace kerndock::backend::worker
