#include "backend/worker/crew.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace kerndock::backend::worker {
namespace {

/// Kills each that has neither ended nor come to be `is_spared` within two seconds.
void stop_unless_soon(const std::vector<std::shared_ptr<Process>>& processes,
                      bool (*is_spared)(Process&)) {
  const Clock::time_point limit = Clock::now() + std::chrono::seconds(2);
  for (const std::shared_ptr<Process>& process : processes) {
    while (!process->is_over() && !is_spared(*process)) {
      if (Clock::now() > limit) process->stop({Code::interrupted, "its runtime has ended"});
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
}

}  // namespace

void Member::catch_up_with(const Arena& arena) {
  const Errand errand = Errand::doing(Errand::Kind::upkeep, "mapping the host's memory");
  const std::uint64_t version = arena.version();
  const Arena::Chunks wanted = arena.chunks();
  for (const Id id : std::set(chunks)) {
    if (std::ranges::any_of(wanted, [&](const auto& chunk) { return chunk->id == id; })) continue;
    process->send(request::Drop{id}, errand);
    chunks.erase(id);
  }
  for (const std::shared_ptr<const Chunk>& chunk : wanted) {
    if (chunks.contains(chunk->id)) continue;
    process->send(request::Map{chunk->id, chunk->place.data(), chunk->place.size(), chunk->side},
                  errand);
    process->pass(chunk->memory);
    chunks.insert(chunk->id);
  }
  arena_version = version;
}

void Member::try_to_keep_up_with(const Arena& arena) {
  constexpr Sequence few = 64;
  if (process->has_finished(std::max(process->sent(), few) - few)) keep_up_with(arena);
}

void Crew::Record::bring_up_to_date() {
  if (!process || is_counted) return;
  const bool is_over = process->is_over();
  const Sequence first_call = process->first_call;
  if (first_call != 0 && process->has_finished(first_call)) failures_in_a_row = 0;
  if (!is_over) return;
  is_counted = true;
  ++restarts;
  if (!process->failure().is_interruption) ++failures_in_a_row;
  last_failure = process->failure().message;
}

Crew::~Crew() {
  stop_unless_soon(leaving_, [](Process& /*process*/) { return false; });
  for (const std::shared_ptr<Process>& process : leaving_) process->bury();
}

void Crew::stop_busy() {
  if (origin_.is_inherited()) return;
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<Process>> all = leaving_;
  for (const auto& [plugin, record] : records_) {
    if (record.process) all.push_back(record.process);
  }
  lock.unlock();
  stop_unless_soon(all, [](Process& process) { return process.has_finished(process.sent()); });
}

void Crew::start_spares() {
  while (spares_.size() < spare_count_) {
    spares_.push_back({Process::start(setup_, "")});
    spares_.back().keep_up_with(*arena_);
  }
}

Member Crew::take_spare_or_start(const std::string& plugin) {
  std::erase_if(spares_, [](const Member& spare) { return spare.process->is_over(); });
  if (spares_.empty()) return {Process::start(setup_, plugin)};
  Member oldest = std::move(spares_.front());
  spares_.erase(spares_.begin());
  return oldest;
}

Member Crew::hire(const std::string& plugin, std::uint64_t owner) {
  std::unique_lock lock(mutex_);
  Record& record = records_[plugin];
  record.bring_up_to_date();
  const bool is_restart = record.is_counted;
  if (is_restart && record.process) record.process->bury();
  const std::string last_failure = record.last_failure;
  if (record.is_set_aside()) {
    fail(Code::bad_plugin,
         "{} is set aside until a reload, since {} of its workers in a row have failed. The last "
         "time, {}",
         plugin, record.failures_in_a_row, last_failure);
  }
  Member hired = take_spare_or_start(plugin);
  hired.process->assign(plugin, owner);
  record.process = hired.process;
  record.is_counted = false;
  std::string lack;
  try {
    start_spares();
  } catch (const Error& error) {
    lack = error.what();
  }
  lock.unlock();
  if (is_restart) log_.warn("{} has a new worker, after this: {}", plugin, last_failure);
  if (!lack.empty()) log_.warn("going on with no spare worker: {}", lack);
  return hired;
}

void Crew::dismiss(const std::string& plugin, const std::shared_ptr<Process>& process) {
  const std::lock_guard lock(mutex_);
  std::erase_if(leaving_, [](const std::shared_ptr<Process>& old) {
    const bool is_over = old->is_over();
    if (is_over) old->bury();
    return is_over;
  });
  // A later version may have come, and taken the record over.
  if (const auto record = records_.find(plugin);
      record != records_.end() && record->second.process == process) {
    record->second.bring_up_to_date();
    record->second.process.reset();
    if (record->second.restarts == 0) records_.erase(record);
  }
  leaving_.push_back(process);
  if (std::ranges::none_of(records_,
                           [](const auto& each) { return each.second.process != nullptr; })) {
    for (Member& spare : std::exchange(spares_, {})) {
      spare.process->stop({Code::interrupted, "it is not needed"});
    }
  }
  process->dismiss();
}

void Crew::update_spares() {
  if (spare_count_ == 0) return;
  const std::lock_guard lock(mutex_);
  for (Member& spare : spares_) spare.try_to_keep_up_with(*arena_);
}

std::vector<WorkerReport> Crew::report() {
  check_not_inherited();
  const std::lock_guard lock(mutex_);
  std::vector<WorkerReport> all;
  for (auto& [plugin, record] : records_) {
    record.bring_up_to_date();
    all.push_back({.plugin = plugin,
                   .device = setup_.start.device,
                   .process_id = record.process && !record.is_counted ? record.process->id() : 0,
                   .restarts = record.restarts,
                   .last_failure = record.last_failure,
                   .is_set_aside = record.is_set_aside()});
  }
  return all;
}

void Crew::forgive() {
  check_not_inherited();
  const std::lock_guard lock(mutex_);
  for (auto& [plugin, record] : records_) {
    record.bring_up_to_date();
    record.failures_in_a_row = 0;
  }
}

}  // namespace kerndock::backend::worker
