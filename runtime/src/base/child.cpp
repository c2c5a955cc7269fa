#include "base/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "base/interruption.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"

namespace kerndock {
namespace {

std::function<void(const char*, const void*)> crash_handler;

void handle_crash(int signal, siginfo_t* details, void* /*context*/) {
  // Many threads of a kernel may crash at once, and the first ends them all.
  static constinit std::atomic<pid_t> first{0};
  if (pid_t earlier = 0; !first.compare_exchange_strong(earlier, ::gettid())) {
    while (earlier != ::gettid()) ::pause();
    ::_exit(1);
  }
  const bool has_address =
      signal == SIGSEGV && details->si_code > 0 && details->si_code != SI_KERNEL;
  // That is how x86 reports a vector instruction whose operand is misaligned.
  const char* cause = signal == SIGSEGV && details->si_code == SI_KERNEL
                          ? "a misaligned or wild access"
                      : signal == SIGFPE ? "an integer division by zero"
                                         : ::strsignal(signal);
  crash_handler(cause, has_address ? details->si_addr : nullptr);
  ::_exit(0);
}

void die_with(pid_t parent, int signal) {
  ::prctl(PR_SET_PDEATHSIG, signal);
  if (::getppid() != parent) ::_exit(1);
}

[[noreturn]] void end_own_group(int /*signal*/ = 0) {
  ::kill(-::getpid(), SIGKILL);
  ::_exit(1);
}

/// Each way covers a gap in the other. The parent's forks hold its end of the link open, and a
/// parent that has given up its rights can send no signal.
void end_group_with(pid_t parent) {
  constexpr int orphaned = SIGSTKFLT;  // Linux has no use for it.
  std::signal(orphaned, end_own_group);
  die_with(parent, orphaned);
  start_thread([] {
    sigset_t others;
    ::sigfillset(&others);
    ::sigdelset(&others, orphaned);
    pollfd link{SpawnOptions::link_number, POLLRDHUP, 0};
    while (::ppoll(&link, 1, nullptr, &others) <= 0) continue;
    end_own_group();
  }).detach();
}

[[noreturn]] void be_child(const std::function<void(const Descriptor&)>& work,
                           const Descriptor& results, pid_t parent) noexcept {
  die_with(parent, SIGKILL);
  // Whoever started this process may have blocked or ignored the signal that ends a hang.
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  work(results);
  ::_exit(0);
}

}  // namespace

Wakeup::Wakeup() : counter_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (counter_.number() < 0) fail_io("start", "a process");
}

void Wakeup::raise() const noexcept { ::eventfd_write(counter_.number(), 1); }

Child::Child(const std::function<void(const Descriptor&)>& work) {
  Ends pipe(Ends::Kind::pipe, "a process");
  results_ = std::move(pipe.ours);
  std::fflush(nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, how the child ended would be lost.
  const pid_t parent = ::getpid();
  id_ = ::fork();
  if (id_ < 0) fail_io("start", "a process");
  if (id_ == 0) be_child(work, pipe.theirs, parent);
}

Child::Child(const fs::path& program, std::span<const std::string> environment, Descriptor link,
             const Descriptor& ours)
    : link_(&ours), id_(spawn({program, std::to_string(::getpid())}, {link, environment})) {}

Child::~Child() { end(); }

bool Child::has_ended() const {
  siginfo_t ended{};
  return has_gone_ || ::waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ended.si_pid != 0;
}

void Child::reap() {
  for (int status = 0; !has_gone_;) {
    if (::waitpid(id_, &status, 0) > 0) status_ = status;
    has_gone_ = status_ || errno != EINTR;
  }
}

Child::End Child::wait() {
  pollfd results{results_.number(), POLLIN, 0};
  do {
    check_interruption();
  } while (::poll(&results, 1, interruption_period.count()) <= 0);
  std::string written = results_.drain("a process", no_limit);
  reap();
  End ended = end();
  ended.written = std::move(written);
  return ended;
}

bool Child::await_end(const Wakeup& wakeup, std::optional<std::chrono::milliseconds> limit) {
  std::array both{pollfd{link_->number(), 0, 0}, pollfd{wakeup.counter_.number(), POLLIN, 0}};
  ::poll(both.data(), both.size(), limit ? static_cast<int>(limit->count()) : -1);
  if (eventfd_t count = 0; both[1].revents != 0) ::eventfd_read(both[1].fd, &count);
  // The link is not enough, since a process that was forked at the wrong moment holds it open.
  return both[0].revents != 0 || has_ended();
}

Child::End Child::end() {
  // A program has a group, which holds whatever it has started.
  if (!has_gone_ && link_ != nullptr) ::kill(-id_, SIGKILL);
  if (!has_ended()) ::kill(id_, SIGKILL);
  if (!has_gone_ && link_ != nullptr) ::shutdown(link_->number(), SHUT_RDWR);
  reap();
  End ended;
  if (!status_ || (*status_ == 0 && link_ == nullptr)) return ended;
  const int status = *status_;
  ended.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ended.timed_out = ended.signal == SIGALRM;
  ended.cause = ended.signal != 0 ? ::strsignal(ended.signal)
                                  : text("a call to exit, with status {}", WEXITSTATUS(status));
  return ended;
}

std::optional<Descriptor> Child::attend(std::span<char* const> arguments) {
  const std::optional<int> parent =
      arguments.size() == 2 ? parse_count(arguments[1]) : std::nullopt;
  if (!parent || ::fcntl(SpawnOptions::link_number, F_SETFD, FD_CLOEXEC) != 0) return std::nullopt;
  end_group_with(*parent);
  // Or else the next file that it opened would get what it prints.
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(output, F_GETFD) < 0) ::open("/dev/null", O_WRONLY);
  }
  // Its group is not the terminal's, and to print must neither stop it nor end it.
  std::signal(SIGTTOU, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  return Descriptor(SpawnOptions::link_number);
}

void Child::limit_time(unsigned seconds) { ::alarm(seconds); }

void Child::on_crash(std::function<void(const char*, const void*)> handler) {
  crash_handler = std::move(handler);
  // The crash may be that a stack has overflowed.
  static std::array<char, std::size_t{256} << 10> memory;
  const stack_t stack{memory.data(), 0, memory.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = handle_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    ::sigaction(signal, &action, nullptr);
  }
}

void Child::leave() {
  std::fflush(nullptr);
  ::_exit(0);
}

}  // namespace kerndock
