#include "base/tidy_exit.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/file.hpp"
#include "kerndock/interruption.hpp"

namespace kerndock {
namespace {

constinit std::atomic<int> caught_signal{0};
constinit std::atomic<bool> is_unhurried{false};

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void note_signal(int signal) {
  const bool has_work = is_unhurried || TemporaryFolder::any_exists();
  if (caught_signal.exchange(signal) != 0 || !has_work) return end_by(signal);
  if (is_unhurried) return;
  std::signal(SIGALRM, [](int /*alarm*/) { end_by(caught_signal); });
  ::alarm(2);
}

}  // namespace

void catch_ending_signals() {
  set_interruption_check([] { return caught_signal != 0; });
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, note_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

UnhurriedExit::UnhurriedExit() { is_unhurried = true; }

UnhurriedExit::~UnhurriedExit() { is_unhurried = false; }

void end_if_signalled() {
  if (caught_signal != 0) end_by(caught_signal);
}

}  // namespace kerndock
