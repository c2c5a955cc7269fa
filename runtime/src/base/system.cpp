#include "base/system.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/pages.hpp"

namespace kerndock {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::size_t core_count() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&cores));
  }
  return std::max(1U, std::thread::hardware_concurrency());
}

HostMemory host_memory() {
  const auto bytes = [](int pages) {
    return static_cast<std::size_t>(::sysconf(pages)) * page_size();
  };
  return {bytes(_SC_AVPHYS_PAGES), bytes(_SC_PHYS_PAGES)};
}

bool has_x86_64_v3() {
#ifdef __x86_64__
  // No processor has these three without the rest. A static Runtime may ask before libgcc has
  // looked.
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

int process_id() { return ::getpid(); }

DivertedOutput::DivertedOutput() : original_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  std::fflush(stdout);
  if (original_ >= 0) ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

DivertedOutput::~DivertedOutput() {
  std::fflush(stdout);
  ::dup2(original_, STDOUT_FILENO);
  ::close(original_);
}

void on_fork(void (*handler)()) { ::pthread_atfork(nullptr, nullptr, handler); }

}  // namespace kerndock
