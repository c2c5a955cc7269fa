#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "base/fail.hpp"
#include "base/interruption.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace kerndock {
namespace {

/// A host that ignores SIGCHLD, or reaps every child, takes our children's statuses. So a shell
/// runs the command, and writes its status to a socket. If anything comes the other way, or the
/// socket closes, it kills its whole process group.
constexpr const char* supervisor = R"sh(
{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
watcher=$!
"$@" 3>&-
status=$?
kill -s KILL $watcher
wait $watcher 2>/dev/null
echo $status >&3)sh";

/// What a command writes to us.
struct Channel : Ends {
  Channel(Kind kind, const std::string& program) : Ends(kind, program) {
    ::fcntl(ours.number(), F_SETFL, O_NONBLOCK);
  }

  /// Takes what has arrived, without waiting.
  void receive() {
    std::array<char, 16384> chunk{};
    ssize_t size = 0;
    while ((size = ::read(ours.number(), chunk.data(), chunk.size())) > 0) {
      received.append(chunk.data(), static_cast<std::size_t>(size));
    }
    is_closed = size == 0;
  }

  [[nodiscard]] pollfd to_poll() const { return {is_closed ? -1 : ours.number(), POLLIN, 0}; }

  std::string received;
  bool is_closed = false;
};

/// A command under its supervisor. It is killed if this goes before it has finished.
class RunningCommand {
 public:
  RunningCommand(const Command& command, const fs::path& folder,
                 std::span<const std::string> variables)
      : output_(Ends::Kind::pipe, command[0]), status_(Ends::Kind::socket, command[0]) {
    Command line{"/bin/sh", "-c", supervisor, "sh"};
    line.insert(line.end(), command.begin(), command.end());
    const Descriptor output = std::move(output_.theirs);
    const Descriptor status = std::move(status_.theirs);
    id_ = with_context(command[0], [&] {
      return spawn(line, {status, environment_with(variables), &output, folder});
    });
  }
  RunningCommand(const RunningCommand&) = delete;
  RunningCommand& operator=(const RunningCommand&) = delete;

  ~RunningCommand() {
    if (status_.received.empty()) {
      ::send(status_.ours.number(), "\n", 1, MSG_NOSIGNAL);
      // Once they are gone they can't write in their folder, which the caller is about to remove.
      for (int tries = 0; tries < 20 && !output_.is_closed; ++tries) listen();
    }
    while (id_ != 0 && ::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  /// The shell's status, or none if that was killed. The end of the output is no sign, since a
  /// child that the host forked at the wrong moment would hold the pipe open.
  std::optional<int> wait() {
    while (status_.received.empty() && id_ != 0) {
      check_interruption();
      if (::waitpid(id_, nullptr, WNOHANG) != 0) id_ = 0;
      listen();
    }
    output_.receive();
    return parse_count(trim(status_.received));
  }

  [[nodiscard]] const std::string& output() const { return output_.received; }

 private:
  void listen() {
    std::array both{output_.to_poll(), status_.to_poll()};
    ::poll(both.data(), both.size(), interruption_period.count());
    output_.receive();
    status_.receive();
  }

  Channel output_;
  Channel status_;
  pid_t id_ = 0;
};

bool can_run(const fs::path& path) { return is_file(path) && ::access(path.c_str(), X_OK) == 0; }

}  // namespace

CommandResult run_command(const Command& command, const fs::path& folder,
                          std::span<const std::string> variables) {
  const bool is_path = command[0].find('/') != std::string::npos;
  const auto program = find_program(is_path ? (folder / command[0]).native() : command[0]);
  if (!program) {
    errno = is_path && is_file(folder / command[0]) ? EACCES : ENOENT;
    fail_io("run", command[0]);
  }
  Command line = command;
  line[0] = *program;
  RunningCommand running(line, folder, variables);
  const std::optional<int> status = running.wait();

  CommandResult outcome{status == 0, running.output()};
  constexpr int first_signal = 128;
  if (!status) {
    outcome.output += text("{} was killed\n", command[0]);
  } else if (*status > first_signal && *status < first_signal + NSIG) {
    outcome.output += text("{} was killed by signal {}\n", command[0], *status - first_signal);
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
