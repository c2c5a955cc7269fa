#include "base/system.hpp"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/cgroup.hpp"
#include "base/fail.hpp"

namespace kerndock {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::size_t core_count() {
  cpu_set_t cores;
  const std::int64_t allowed = ::sched_getaffinity(0, sizeof cores, &cores) == 0
                                   ? CPU_COUNT(&cores)
                                   : std::max<std::int64_t>(1, std::thread::hardware_concurrency());
  return static_cast<std::size_t>(std::min(allowed, read_cgroup_limits().cores));
}

std::size_t largest_cache_bytes() {
  return std::max({::sysconf(_SC_LEVEL2_CACHE_SIZE), ::sysconf(_SC_LEVEL3_CACHE_SIZE), 0L});
}

HostMemory host_memory() {
  struct sysinfo machine {};
  ::sysinfo(&machine);
  const CgroupLimits group = read_cgroup_limits();
  const auto room = static_cast<std::size_t>(group.free_memory);
  return {std::min(machine.freeram * machine.mem_unit, room),
          std::min(machine.totalram * machine.mem_unit, static_cast<std::size_t>(group.memory)),
          room + machine.freeswap * machine.mem_unit};
}

bool is_being_debugged() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") continue;
  return status >> word && word != "0";
}

bool host_has_room_for(std::size_t bytes) {
  constexpr std::size_t worth_asking = std::size_t{16} << 20;
  return bytes < worth_asking || bytes <= host_memory().obtainable;
}

void refuse_host_memory(std::size_t bytes) {
  const HostMemory host = host_memory();
  fail(Code::out_of_memory, "cpu has no room for {} bytes: {} of its {} are free", bytes, host.free,
       host.total);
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

bool can_fence_all_threads() {
  const long offered = ::syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
  return offered > 0 && (offered & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}

void fence_all_threads() {
  // To register may take milliseconds the first time, so it is left until it is needed.
  for (const int command :
       {MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, MEMBARRIER_CMD_PRIVATE_EXPEDITED}) {
    if (::syscall(SYS_membarrier, command, 0, 0) != 0) {
      fail(Code::io, "the system refuses membarrier");
    }
  }
}

int process_id() { return ::getpid(); }

bool has_terminal() { return ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

DivertedOutput::DivertedOutput() : original_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  std::fflush(stdout);
  if (original_ >= 0) ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

DivertedOutput::~DivertedOutput() {
  std::fflush(stdout);
  ::dup2(original_, STDOUT_FILENO);
  ::close(original_);
}

}  // namespace kerndock
