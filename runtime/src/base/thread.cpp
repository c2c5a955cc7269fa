#include "base/thread.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <utility>

namespace kerndock {
namespace {

/// A new thread starts with its maker's mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    ::sigfillset(&blocked);
    // A thread raises these itself, and the host may have a handler that reports crashes.
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT}) {
      ::sigdelset(&blocked, own);
    }
    ::pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_thread(std::function<void()> work) {
  const SignalsBlocked blocked;
  return std::thread([work = std::move(work)] {
    ::pthread_setname_np(::pthread_self(), "kerndock");
    work();
  });
}

bool is_main_thread() { return ::gettid() == ::getpid(); }

}  // namespace kerndock
