#include "backend/worker/worker.hpp"

#include <utility>

#include "base/deadline.hpp"

namespace kerndock::backend::worker {

Worker::Turn::Turn(Worker& worker) : worker_(worker) {
  worker.crew_->check_not_inherited();
  worker.mutex_.lock();
  if (worker.turns_ == 0 && worker.has_drops_) worker.send_drops();
  ++worker.turns_;
}

Worker::Turn::~Turn() {
  if (--worker_.turns_ == 0 && worker_.has_drops_) worker_.send_drops();
  worker_.mutex_.unlock();
}

Worker::~Worker() {
  if (!member_.process) return;
  crew_->dismiss(plugin, member_.process);
}

const std::shared_ptr<Process>& Worker::process() {
  const Process* last = member_.process.get();
  if (last == nullptr ||
      (conversations_ == 0 && last->is_over() && (last->has_lost_calls || last->is_reported))) {
    member_ = crew_->hire(plugin, serial);
  }
  member_.keep_up_with(crew_->arena());
  return member_.process;
}

void Worker::finish_earlier() {
  if (member_.process) member_.process->wait_for(member_.process->sent());
}

void Worker::try_to_note_time(const Process& process) {
  // Another thread that only sends is soon done, but a host function may not be.
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!Deadline(std::chrono::milliseconds(2)).poll([&] { return lock.try_lock(); }) ||
      member_.process.get() != &process || !member_.process->has_room()) {
    return;
  }
  const Turn turn(*this);
  Errand errand = Errand::doing(Errand::Kind::upkeep, "noting the time");
  errand.notes_time = true;
  send(request::Stamp{}, std::move(errand));
}

void refuse_as_told(const Refusal& refusal) {
  fail(checked_code(static_cast<std::uint32_t>(refusal.code)), "{}", refusal.message);
}

void stop_for_nonsense(Process& process, const Error& error) {
  process.stop({Code::io, text("it sent a message that makes no sense ({})", error.what())});
}

void Worker::ask(const std::function<void(const Process&)>& send,
                 const std::function<void(std::string_view)>& read) {
  const Turn turn(*this);
  finish_earlier();
  const std::shared_ptr<Process> asked = process();
  send(*asked);
  std::optional<Refusal> refusal;
  if (const std::optional<std::string> message = asked->receive()) {
    try {
      wire::Reader reader(*message);
      const auto kind = reader.take<news::Kind>();
      if (kind == news::Kind::answer) return read(reader.left());
      if (kind != news::Kind::refusal) fail(Code::io, "it is no answer");
      refusal = wire::unpack<Refusal>(reader.left());
    } catch (const Error& error) {
      stop_for_nonsense(*asked, error);
    }
  }
  if (refusal) refuse_as_told(*refusal);
  // Within a host function, this is thrown to the very worker that has gone.
  if (conversations_ == 0) asked->is_reported = true;
  const Failure& failure = asked->failure();
  throw Error(failure.code, failure.message, failure.kernel);
}

void Worker::send_drops() noexcept {
  std::unique_lock lock(drops_mutex_);
  ++turns_;
  while (!drops_.empty() && member_.process && member_.process->has_room()) {
    const Id id = drops_.front();
    drops_.erase(drops_.begin());
    lock.unlock();
    send(request::Drop{id},
         Errand::doing(Errand::Kind::loading, "unloading code or destroying a state"));
    lock.lock();
  }
  --turns_;
  if (!member_.process || member_.process->is_over()) drops_.clear();
  has_drops_ = !drops_.empty();
}

void Worker::drop(Id id) noexcept {
  if (origin_.is_inherited()) return;
  {
    const std::lock_guard lock(drops_mutex_);
    drops_.push_back(id);
    has_drops_ = true;
  }
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && turns_ == 0) send_drops();
}

void Worker::trim() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || turns_ != 0 || !member_.process) return;
  const std::shared_ptr<Process> process = member_.process;
  const bool was_idle = process->has_finished(process->sent());
  member_.try_to_keep_up_with(crew_->arena());
  const Ticket unmapped{process, process->sent()};
  lock.unlock();
  // The device has its memory back only then.
  const auto is_settled = [&] { return unmapped.verdict() != Ticket::Verdict::pending; };
  if (was_idle) std::ignore = Deadline(Seconds(1)).poll(is_settled);
}

std::shared_ptr<Worker> Workers::of(const std::string& plugin) {
  const std::lock_guard lock(mutex_);
  if (std::shared_ptr<Worker> known = by_plugin_[plugin].lock()) return known;
  std::erase_if(by_plugin_, [](const auto& each) { return each.second.expired(); });
  std::shared_ptr<Worker> made = make_for_this_process<Worker>(plugin, crew);
  by_plugin_[plugin] = made;
  return made;
}

void Workers::trim() {
  crew->check_not_inherited();
  crew->arena().trim();
  crew->update_spares();
  std::unique_lock lock(mutex_);
  const auto all = by_plugin_;
  lock.unlock();
  for (const auto& [plugin, worker] : all) {
    if (const std::shared_ptr<Worker> alive = worker.lock()) alive->trim();
  }
}

}  // namespace kerndock::backend::worker
