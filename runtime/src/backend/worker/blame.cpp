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

/// Among the unfinished: where the worker's own thread was, if that ran the plugin's code and the
/// processor ended it; and otherwise the first, at which the device was.
std::size_t place_of_culprit(const Evidence& evidence) {
  const LastWords::Kind said = evidence.last_words.kind;
  const bool is_processors =
      !evidence.overdue && (said == LastWords::Kind::signal || said == LastWords::Kind::none);
  const std::size_t place = evidence.begun - evidence.finished - 1;
  if (!is_processors || place >= evidence.unfinished.size()) return 0;
  const Errand::Kind kind = evidence.unfinished[place].kind;
  return kind == Errand::Kind::host_code || kind == Errand::Kind::loading ? place : 0;
}

/// The names of the calls that may have been running, where not every end is noted.
std::vector<std::string> suspects(const Evidence& evidence) {
  std::vector<std::string> names;
  const std::size_t count = std::min(evidence.unfinished.size(), Board::most_unnoted);
  for (std::size_t place = 0; place < count; ++place) {
    const Errand& errand = evidence.unfinished[place];
    if (errand.kind != Errand::Kind::launch) break;
    if (std::ranges::count(names, *errand.name) == 0) names.push_back(*errand.name);
  }
  return names;
}

/// What happened, as a predicate.
std::string describe_end(const Evidence& evidence) {
  if (evidence.overdue) return text("took more than {:g} s", evidence.overdue->count());
  if (evidence.stopped) return text("was stopped: {}", evidence.stopped->what());
  const std::string_view said = text_of(evidence.last_words);
  switch (evidence.last_words.kind) {
    case LastWords::Kind::signal: return text("crashed: {}", said);
    case LastWords::Kind::fault: return text("crashed with {}", said);
    case LastWords::Kind::error: return text("failed: {}", said);
    default: break;
  }
  const Child::End& end = evidence.end;
  if (end.signal == SIGKILL || end.signal == SIGTERM || end.signal == SIGINT ||
      end.signal == SIGHUP) {
    return text("was killed from outside, by signal {}", end.signal);
  }
  if (end.signal != 0) return text("crashed: {}", end.cause);
  return end.cause.empty() ? "exited, or was killed from outside" : "ended by " + end.cause;
}

Code code_of(const Evidence& evidence) {
  if (evidence.overdue) return Code::timed_out;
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

Failure blame(const Evidence& evidence) {
  const std::size_t place = place_of_culprit(evidence);
  Failure failure{
      .code = code_of(evidence), .message = "", .request = evidence.finished + 1 + place};
  const std::string worker = evidence.plugin.empty() ? "a worker" : evidence.plugin + "'s worker";
  const std::string end = describe_end(evidence);
  const bool was_busy = place < evidence.unfinished.size() &&
                        (evidence.begun >= failure.request || evidence.finished == 0 ||
                         evidence.unfinished[place].outer != 0);
  if (!was_busy) {
    failure.message =
        text("{} {}, between calls", worker, evidence.overdue ? "stopped answering" : end);
    return failure;
  }
  const Errand& errand = evidence.unfinished[place];
  if (!errand.is_call()) {
    failure.message = text("while {}, {} {}", *errand.name, worker, end);
    return failure;
  }
  if (const auto names = suspects(evidence); !evidence.is_exact && place == 0 && names.size() > 1) {
    failure.message = text("{} {} in one of {}; plugins.exact_blame would tell which", worker, end,
                           list_of(names, "or"));
    return failure;
  }
  failure.kernel =
      evidence.is_outer_overdue && errand.outer_name ? *errand.outer_name : *errand.name;
  failure.queue = errand.queue;
  std::string_view said = text_of(evidence.last_words);
  if (failure.code != Code::timed_out && said.starts_with(failure.kernel + ": ")) {
    failure.message = said;
  } else {
    failure.message = text("{}: {} {}", failure.kernel,
                           evidence.overdue || !said.empty() ? "it" : "its worker", end);
  }
  if (evidence.overdue) failure.message += ", which is the limit in plugins.timeout";
  return failure;
}

}  // namespace kerndock::backend::worker
