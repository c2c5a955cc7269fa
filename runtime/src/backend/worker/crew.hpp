#pragma once

// A device's worker processes: the spare ones, those that are leaving, and each plugin's record.

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "backend/worker/arena.hpp"
#include "backend/worker/inheritance.hpp"
#include "backend/worker/process.hpp"
#include "base/log.hpp"
#include "kerndock/reports.hpp"

namespace kerndock::backend::worker {

/// A process, and what it has of the arena. One thread at a time may use it.
struct Member {
  std::shared_ptr<Process> process;
  std::set<Id> chunks{};
  std::uint64_t arena_version = 0;

  void keep_up_with(const Arena& arena) {
    if (arena.version() != arena_version) catch_up_with(arena);
  }
  /// The same, unless that might wait for a worker that is busy.
  void try_to_keep_up_with(const Arena& arena);

 private:
  void catch_up_with(const Arena& arena);
};

/// Any thread may use it.
class Crew {
 public:
  /// A plugin is set aside once so many workers in a row have failed with no call done.
  static constexpr int most_failures = 10;

  /// `log` must last for as long as any plugin is called.
  Crew(Setup setup, std::size_t spares, std::shared_ptr<Arena> arena, const Log& log)
      : setup_(std::move(setup)), spare_count_(spares), arena_(std::move(arena)), log_(log) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  /// Gives those that are leaving a moment to end by themselves.
  ~Crew();

  [[nodiscard]] Arena& arena() const { return *arena_; }
  void check_not_inherited() const { worker::check_not_inherited(origin_); }

  /// In place of the plugin's last, which is over. Throws if the plugin is set aside.
  Member hire(const std::string& plugin, std::uint64_t owner);
  /// For a plugin that is unloaded. The spares go with the last.
  void dismiss(const std::string& plugin, const std::shared_ptr<Process>& process);
  void update_spares();
  /// For a runtime that ends: gives all a moment to finish their work, and kills those that don't.
  void stop_busy();

  [[nodiscard]] std::vector<WorkerReport> report();
  /// Ends every plugin's time aside.
  void forgive();

 private:
  struct Record {
    std::shared_ptr<Process> process;  ///< Null once its plugin is unloaded.
    bool is_counted = false;           ///< Whether that one's failure is among these.
    std::uint64_t restarts = 0;
    int failures_in_a_row = 0;
    std::string last_failure;

    void bring_up_to_date();
    [[nodiscard]] bool is_set_aside() const { return failures_in_a_row >= most_failures; }
  };

  // The caller holds the mutex for these.
  Member take_spare_or_start(const std::string& plugin);
  void start_spares();

  const Setup setup_;
  const std::size_t spare_count_;
  const std::shared_ptr<Arena> arena_;
  const Log& log_;
  const Origin origin_{};
  ForkSafeMutex mutex_;
  std::map<std::string, Record> records_;
  std::vector<Member> spares_;
  std::vector<std::shared_ptr<Process>> leaving_;
};

}  // namespace kerndock::backend::worker
