#pragma once

// One plugin's worker on one device, through all the processes that take that place in turn.

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backend/worker/crew.hpp"
#include "backend/worker/ticket.hpp"

namespace kerndock::backend::worker {

/// All of a plugin's versions share it. Any thread may use it.
class Worker : public std::enable_shared_from_this<Worker> {
 public:
  /// The right to send to it, which a thread may take again. It comes after an instance's turn,
  /// and before any lock of the plugin's.
  class Turn {
   public:
    explicit Turn(Worker& worker);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Worker& worker_;
  };

  /// While a host function runs, all that is sent goes to its process.
  class Conversation {
   public:
    explicit Conversation(Worker& worker) : worker_(worker) { ++worker_.conversations_; }
    Conversation(const Conversation&) = delete;
    Conversation& operator=(const Conversation&) = delete;
    ~Conversation() { --worker_.conversations_; }

   private:
    Worker& worker_;
  };

  Worker(std::string name, std::shared_ptr<Crew> crew)
      : plugin(std::move(name)), crew_(std::move(crew)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  const std::string plugin;
  /// The `owner` of its processes.
  const std::uint64_t serial = next_serial();

  // The caller has a turn for these.

  /// A new one, if the last is over; unless that ended unnoticed, so that a call is lost and says
  /// why. Throws if the plugin is set aside.
  const std::shared_ptr<Process>& process();
  /// Before a request that wants an answer. To interrupt the wait for that kills the process, which
  /// must not cost anyone else's work.
  void finish_earlier();

  /// To the process that was last returned.
  template <class Request>
  Ticket send(const Request& request, Errand errand, bool wants_answer = false) {
    errand.is_within_call = conversations_ != 0;
    return {member_.process, member_.process->send(request, std::move(errand), wants_answer)};
  }

  // These take their own.

  /// `send` sends a request that wants an answer, after any that it needs. Throws the worker's
  /// refusal, or its failure.
  template <class Answer>
  Answer ask(const std::function<void(const Process&)>& send) {
    Answer answer{};
    ask(send, [&](std::string_view bytes) { answer = wire::unpack<Answer>(bytes); });
    return answer;
  }
  /// `read` throws for an answer that makes no sense.
  void ask(const std::function<void(const Process&)>& send,
           const std::function<void(std::string_view)>& read);
  /// Has `process` note the time at which its work so far ends, unless it would take a wait to ask.
  void try_to_note_time(const Process& process);
  /// Has it let go of something, as soon as that waits for no one.
  void drop(Id id) noexcept;
  /// Has it unmap what the arena has given back, unless it is busy.
  void trim();

 private:
  /// The caller holds the mutex, and no turn.
  void send_drops() noexcept;

  const std::shared_ptr<Crew> crew_;
  const Origin origin_{};
  std::recursive_mutex mutex_;
  int turns_ = 0;
  Member member_;
  int conversations_ = 0;

  std::mutex drops_mutex_;
  std::atomic<bool> has_drops_{false};
  std::vector<Id> drops_;
};

/// Throws what a worker has answered.
[[noreturn]] void refuse_as_told(const Refusal& refusal);
/// Kills a process for a message that couldn't be read, which `error` says more of.
void stop_for_nonsense(Process& process, const Error& error);

/// A device's workers, by their plugins' names. Any thread may use it.
class Workers {
 public:
  explicit Workers(std::shared_ptr<Crew> processes) : crew(std::move(processes)) {}

  const std::shared_ptr<Crew> crew;

  /// It starts no process.
  std::shared_ptr<Worker> of(const std::string& plugin);
  /// Gives back the memory that nothing uses.
  void trim();

 private:
  ForkSafeMutex mutex_;
  std::map<std::string, std::weak_ptr<Worker>> by_plugin_;
};

}  // namespace kerndock::backend::worker
