#include "base/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string_view>

namespace kerndock {
namespace {

class ChildSetup {
 public:
  explicit ChildSetup(const SpawnOptions& options) {
    constexpr int link = SpawnOptions::link_number;
    ::posix_spawn_file_actions_init(&actions);
    if (options.output != nullptr) {
      ::posix_spawn_file_actions_adddup2(&actions, options.output->number(), STDOUT_FILENO);
      ::posix_spawn_file_actions_adddup2(&actions, options.output->number(), STDERR_FILENO);
    }
    ::posix_spawn_file_actions_adddup2(&actions, options.link.number(), link);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
#if __GLIBC_PREREQ(2, 34)
    ::posix_spawn_file_actions_addclosefrom_np(&actions, link + 1);
#endif
    if (!options.folder.empty()) {
      ::posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
    }

    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  }
  ChildSetup(const ChildSetup&) = delete;
  ChildSetup& operator=(const ChildSetup&) = delete;
  ~ChildSetup() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

std::vector<char*> c_strings(std::span<const std::string> words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::vector<std::string> environment_with(std::span<const std::string> variables) {
  const auto name_of = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  for (const std::string& variable : variables) {
    std::erase_if(entries,
                  [&](const std::string& entry) { return name_of(entry) == name_of(variable); });
    if (name_of(variable) != variable) entries.push_back(variable);
  }
  return entries;
}

Ends::Ends(Kind kind, const std::string& program) {
  std::array<int, 2> ends{};
  const int made = kind == Kind::pipe
                       ? ::pipe2(ends.data(), O_CLOEXEC)
                       : ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  if (made != 0) fail_io("run", program);
  ours = Descriptor(ends[0]);
  theirs = Descriptor(
      ::fcntl(Descriptor(ends[1]).number(), F_DUPFD_CLOEXEC, SpawnOptions::link_number + 1));
  if (ours.number() < 0 || theirs.number() < 0) fail_io("run", program);
}

int spawn(const Command& command, const SpawnOptions& options) {
  const ChildSetup setup(options);
  pid_t id = 0;
  const int error = ::posix_spawn(&id, command[0].c_str(), &setup.actions, &setup.attributes,
                                  c_strings(command).data(), c_strings(options.environment).data());
  errno = error;
  if (error != 0) fail_io("run", command[0]);
  return id;
}

}  // namespace kerndock
