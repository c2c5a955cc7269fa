#include "backend/worker/ticket.hpp"

#include "backend/worker/process.hpp"

namespace kerndock::backend::worker {

Ticket::Verdict Ticket::verdict() const {
  const bool was_over = process->is_over();
  if (process->has_finished(request)) return Verdict::done;
  return was_over ? Verdict::lost : Verdict::pending;
}

void Ticket::wait() const { process->wait_for(request); }

bool Ticket::is_reported() const { return process->is_reported; }

Error Ticket::report_to(std::uint64_t queue) const {
  process->is_reported = true;
  const Failure& failure = process->failure();
  if (failure.queue == 0 || failure.queue == queue) {
    return {failure.code, failure.message, failure.kernel};
  }
  return {Code::data_lost,
          "work that this waits for was lost, by a call on another stream: " + failure.message,
          failure.kernel};
}

Error Ticket::report_to_user(std::string_view refusal) const {
  process->is_reported = true;
  const Failure& failure = process->failure();
  return {Code::data_lost,
          text("{}, since a call that wrote it was lost: {}", refusal, failure.message),
          failure.kernel};
}

}  // namespace kerndock::backend::worker
