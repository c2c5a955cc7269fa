#include "tuning/trial_process.hpp"

#include <algorithm>
#include <utility>

#include "base/installation.hpp"
#include "base/interruption.hpp"
#include "base/messages.hpp"

namespace kerndock::tuning {
namespace {

/// A candidate may have overwritten anything in that process.
void check_has_times(const News& news, const Request& request) {
  const auto is_whole = [&](const std::vector<double>& rounds) {
    return !rounds.empty() && rounds.size() == news.microseconds.front().size() &&
           std::ranges::all_of(rounds, [](double time) { return time >= 0 && time < 1e12; });
  };
  if (request.kind == Request::Kind::scrutiny) return;
  const bool is_final = request.kind == Request::Kind::final;
  if (news.microseconds.size() != (is_final ? request.entrants.size() + 1 : 1) ||
      !std::ranges::all_of(news.microseconds, is_whole)) {
    fail(Code::kernel_failed, "the process for the trials gave an answer that makes no sense");
  }
}

}  // namespace

void TrialProcess::start() {
  Ends ends(Ends::Kind::socket, tuner_program());
  socket_ = std::move(ends.ours);
  child_.emplace(tuner_program(), environment_with(), std::move(ends.theirs), socket_);
}

/// For a process that has ended without an outcome.
News TrialProcess::explain_end(const std::optional<News>& running) {
  const Child::End end = child_.value().end();
  const std::string cause = end.cause.empty() ? "for no known cause" : "by " + end.cause;
  if (!running) fail(Code::kernel_failed, "the process for the trials has ended, {}", cause);
  return {.kind = News::Kind::rejected,
          .text = end.timed_out
                      ? text("timeout: it hangs, or takes over {}, with {}",
                             counted(running->seconds, "second"), running->text)
                      : text("crash: its process ended {}, with {}", cause, running->text),
          .entrant = running->entrant,
          .is_spoilt = true};
}

News TrialProcess::converse(const Request& request) {
  const Wakeup never;
  const StillWanted is_alive = [&] {
    check_interruption();
    return !child_.value().await_end(never, std::chrono::milliseconds(0));
  };
  if (!child_) {
    start();
    send_message(socket_, setup_, is_alive);
  }
  // If it has gone, what it said last can still be read.
  send_message(socket_, wire::pack(request), is_alive);
  std::optional<News> running;
  while (const std::optional<std::string> message = receive_message(socket_, is_alive)) {
    News news = wire::unpack<News>(*message);
    if (news.kind == News::Kind::broken) fail(Code::kernel_failed, "{}", news.text);
    if (news.kind == News::Kind::passed) check_has_times(news, request);
    if (news.kind != News::Kind::running) return news;
    running = std::move(news);
    check_interruption_if_due(std::chrono::steady_clock::now());
  }
  return explain_end(running);
}

News TrialProcess::ask(const Request& request) try {
  News outcome = converse(request);
  if (outcome.is_spoilt) child_.reset();
  return outcome;
} catch (const Error&) {
  child_.reset();
  throw;
}

}  // namespace kerndock::tuning
