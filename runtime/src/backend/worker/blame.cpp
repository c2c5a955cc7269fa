#include "backend/worker/blame.hpp"

#include <algorithm>
#include <csignal>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace kerndock::backend::worker {
namespace {

std::string_view text_of(const LastWords& words) {
  const std::string_view all(words.text.data(), words.text.size());
  return all.substr(0, all.find('\0'));
}

bool is_from_outside(const Child::End& end) {
  return end.signal == SIGKILL || end.signal == SIGTERM || end.signal == SIGINT ||
         end.signal == SIGHUP;
}

/// Among the unfinished: the first, at which the device was; unless the processor ended a host
/// function that had gone on ahead of the device.
std::size_t place_of_culprit(const Evidence& evidence) {
  const LastWords::Kind said = evidence.last_words.kind;
  const bool is_processors = !evidence.stopped && !is_from_outside(evidence.end) &&
                             (said == LastWords::Kind::signal || said == LastWords::Kind::none);
  const std::size_t place = evidence.begun - evidence.finished - 1;
  const bool was_ahead = place < evidence.unfinished.size() &&
                         evidence.unfinished[place].kind == Errand::Kind::resumed;
  return is_processors && was_ahead ? place : 0;
}

/// The calls that may have been running.
struct Suspects {
  std::vector<std::string> names;
  std::uint64_t queue = 0;  ///< 0 unless they have the same.
};

Suspects suspects_of(const Evidence& evidence, const Errand& first) {
  Suspects suspects{{*first.name}, first.queue};
  if (evidence.is_exact || first.kind != Errand::Kind::launch) return suspects;
  const std::size_t count = std::min(evidence.unfinished.size(), Board::most_unnoted);
  for (std::size_t place = 1; place < count; ++place) {
    const Errand& errand = evidence.unfinished[place];
    if (errand.kind != Errand::Kind::launch) break;
    if (std::ranges::count(suspects.names, *errand.name) == 0) {
      suspects.names.push_back(*errand.name);
    }
    if (errand.queue != first.queue) suspects.queue = 0;
  }
  return suspects;
}

/// What happened, as a predicate.
std::string describe_end(const Evidence& evidence) {
  if (evidence.is_overdue()) return evidence.stopped->what();
  if (evidence.stopped) return text("was stopped: {}", evidence.stopped->what());
  const std::string_view said = text_of(evidence.last_words);
  switch (evidence.last_words.kind) {
    case LastWords::Kind::signal: return text("crashed: {}", said);
    case LastWords::Kind::fault: return text("crashed with {}", said);
    case LastWords::Kind::error: return text("failed: {}", said);
    default: break;
  }
  const Child::End& end = evidence.end;
  if (is_from_outside(end)) return text("was killed from outside, by signal {}", end.signal);
  if (end.signal != 0) return text("crashed: {}", end.cause);
  return end.cause.empty() ? "exited, or was killed from outside" : "ended by " + end.cause;
}

bool is_interruption(const Evidence& evidence) {
  const auto is_earlier_call = [](const Errand& errand) {
    return errand.kind == Errand::Kind::launch && !errand.is_within_call;
  };
  return evidence.stopped && evidence.stopped->code() == Code::interrupted &&
         std::ranges::none_of(evidence.unfinished, is_earlier_call);
}

Code code_of(const Evidence& evidence) {
  if (evidence.is_overdue()) return Code::timed_out;
  const LastWords& words = evidence.last_words;
  const bool is_error = !evidence.stopped && words.kind == LastWords::Kind::error;
  // Its own errors of input and output all come of damage to what it shares.
  return is_error && checked_code(words.code) != Code::io ? checked_code(words.code)
                                                          : Code::kernel_failed;
}

}  // namespace

Code checked_code(std::uint32_t code) {
  const bool is_known = code >= static_cast<std::uint32_t>(Code::bad_argument) &&
                        code <= static_cast<std::uint32_t>(Code::data_lost);
  // The second would tell the host that its own process must restart.
  return is_known && static_cast<Code>(code) != Code::device_fault ? static_cast<Code>(code)
                                                                   : Code::kernel_failed;
}

Error overdue(Seconds allowed) {
  return {Code::timed_out, text("took more than {:g} s", allowed.count())};
}

Failure blame(const Evidence& evidence) {
  const std::size_t place = place_of_culprit(evidence);
  Failure failure{
      .code = code_of(evidence), .message = "", .is_interruption = is_interruption(evidence)};
  const std::string worker = evidence.plugin.empty() ? "a worker" : evidence.plugin + "'s worker";
  const std::string end = describe_end(evidence);
  const bool was_busy = place < evidence.unfinished.size() &&
                        (evidence.begun > evidence.finished + place || evidence.finished == 0 ||
                         evidence.unfinished[place].is_within_call);
  if (!was_busy && !evidence.stopped_in) {
    failure.message =
        text("{} {}, between calls", worker, evidence.is_overdue() ? "stopped answering" : end);
    return failure;
  }
  const Errand& errand = evidence.stopped_in ? *evidence.stopped_in : evidence.unfinished[place];
  if (!errand.is_call()) {
    failure.message = text("while {}, {} {}", *errand.name, worker, end);
    return failure;
  }
  const auto [names, queue] = suspects_of(evidence, errand);
  failure.queue = queue;
  if (names.size() > 1) {
    failure.message = text("{} {} in one of {}; plugins.exact_blame would tell which", worker, end,
                           list_of(names, "or"));
    return failure;
  }
  failure.kernel = *errand.name;
  const std::string_view said = text_of(evidence.last_words);
  if (evidence.is_overdue()) {
    failure.message = text("{}: it {}, which is the limit in plugins.timeout", failure.kernel, end);
  } else if (said.starts_with(failure.kernel + ": ")) {
    failure.message = said;
  } else {
    failure.message = text("{}: {} {}", failure.kernel, said.empty() ? "its worker" : "it", end);
  }
  return failure;
}

}  // namespace kerndock::backend::worker
