#include "tuning/finals.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::tuning {
namespace {

/// In one final. Each takes some seconds.
constexpr int most_scrutinies = 12;

/// A slow kernel has fewer, since each is run about nine times.
std::size_t finalists_for(double microseconds) {
  return static_cast<std::size_t>(std::clamp(1e6 / microseconds, 1.0, 5.0));
}

}  // namespace

double Finals::enter(const Configuration& configuration, const News& outcome) {
  const double time = std::ranges::min(outcome.microseconds.at(0));
  report_.timed.push_back({configuration, time});
  if (configuration == subject_.standard) {
    return report_.default_microseconds = report_.microseconds = time;
  }
  const auto place = std::ranges::upper_bound(passed_, time, {}, &Passed::microseconds);
  has_news_ = has_news_ || place == passed_.begin();
  passed_.insert(place, {configuration, time, outcome.other_sizes == 0});
  return time;
}

void Finals::reject(const Configuration& configuration, std::string reason) {
  report_.rejected.push_back({configuration, std::move(reason)});
  // `configuration` may be one of those that are erased.
  const Configuration& rejected = report_.rejected.back().configuration;
  const auto is_it = [&](const auto& each) { return each.configuration == rejected; };
  std::erase_if(report_.timed, is_it);
  std::erase_if(passed_, is_it);
}

/// The default's times, and then those of the first that have passed.
std::vector<Rounds> Finals::time_finalists() {
  while (true) {
    Request request{Request::Kind::final, {}};
    const std::size_t count = std::min(passed_.size(), finalists_for(report_.default_microseconds));
    for (const Passed& each : std::span(passed_).first(count)) {
      request.entrants.push_back(subject_.entrant(each.configuration, subject_.device));
    }
    News outcome = process_.ask(request);
    if (outcome.kind == News::Kind::passed) return std::move(outcome.microseconds);
    if (outcome.entrant == 0 || outcome.entrant > count) {
      fail(Code::kernel_failed, "{}'s default configuration failed in the final: {}",
           report_.kernel, outcome.text);
    }
    reject(passed_[outcome.entrant - 1].configuration, outcome.text);
  }
}

bool Finals::survives_scrutiny(std::size_t place) {
  Passed& winner = passed_[place];
  if (winner.is_scrutinised) return true;
  std::optional<std::string> fault;
  if (!winner.is_exact) {
    const News outcome = process_.ask(
        {Request::Kind::scrutiny, {subject_.entrant(winner.configuration, subject_.device)}});
    if (outcome.kind != News::Kind::passed && outcome.entrant != 0) {
      fault = outcome.text;
    } else if (outcome.kind != News::Kind::passed) {
      report_.warnings.push_back(
          text("the winner of {} wasn't tried at every large size, since the default fails: {}",
               report_.kernel, outcome.text));
    }
  }
  if (!fault) fault = audit_.find_fault(winner.configuration);
  winner.is_scrutinised = !fault;
  if (fault) reject(winner.configuration, *fault);
  return !fault;
}

bool Finals::hold() {
  std::vector<Rounds> times;
  std::size_t index = 0;
  for (int turn = 0;; ++turn) {
    times = time_finalists();
    index = find_winner(times);
    if (index != 0 && turn == most_scrutinies) {
      report_.warnings.push_back(
          text("the {} quickest had faults, so the default stays; rule their kind out with a "
               "`require`, and tune again",
               most_scrutinies));
      index = 0;
    }
    if (index == 0 || survives_scrutiny(index - 1)) break;
  }
  report_.is_default = index == 0;
  report_.best = index == 0 ? subject_.standard : passed_[index - 1].configuration;
  report_.microseconds = median_of(times[index]);
  report_.default_microseconds = median_of(times.front());
  has_news_ = false;
  return index != 0 && passed_[index - 1].is_exact;
}

}  // namespace kerndock::tuning
