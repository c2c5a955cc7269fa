#include "base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/system.hpp"
#include "base/text.hpp"

namespace kerndock {
namespace {

/// Has the child start in `folder`, read nothing and write to `output`.
class ChildSetup {
 public:
  ChildSetup(const fs::path& folder, const Descriptor& output) {
    ::posix_spawn_file_actions_init(&actions_);
    ::posix_spawn_file_actions_adddup2(&actions_, output.number(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions_, output.number(), STDERR_FILENO);
    ::posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_addchdir_np(&actions_, folder.c_str());
  }
  ChildSetup(const ChildSetup&) = delete;
  ChildSetup& operator=(const ChildSetup&) = delete;
  ~ChildSetup() { ::posix_spawn_file_actions_destroy(&actions_); }

  [[nodiscard]] const posix_spawn_file_actions_t* actions() const { return &actions_; }

 private:
  posix_spawn_file_actions_t actions_{};
};

pid_t start(const Command& command, const fs::path& folder, const Descriptor& output) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const ChildSetup setup(folder, output);
  pid_t child = 0;
  errno = ::posix_spawnp(&child, words[0], setup.actions(), nullptr, words.data(), environ);
  if (errno != 0) fail_io("run", command[0]);
  return child;
}

bool can_run(const fs::path& path) { return is_file(path) && ::access(path.c_str(), X_OK) == 0; }

}  // namespace

CommandResult run_command(const Command& command, const fs::path& folder) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_io("run", command[0]);
  const Descriptor from_child(ends[0]);
  const pid_t child = start(command, folder, Descriptor(ends[1]));

  CommandResult outcome;
  outcome.output = from_child.drain(command[0], no_limit);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  outcome.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
  if (WIFSIGNALED(status)) {
    outcome.output += text("{} was killed by signal {}\n", command[0], WTERMSIG(status));
  }
  return outcome;
}

std::optional<fs::path> find_program(std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    return can_run(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const std::string search_path = environment("PATH").value_or("/usr/bin:/bin");
  for (const std::string_view folder : split(search_path, ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (candidate.is_absolute() && can_run(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace kerndock
