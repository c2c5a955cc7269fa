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

Worker::Conversation::Conversation(Worker& worker, const Ticket& first,
                                   std::shared_ptr<const std::string> name)
    : worker_(worker), is_outermost_(worker.outer_ == 0) {
  if (!is_outermost_) return;
  worker.outer_ = first.request;
  worker.outer_name_ = std::move(name);
}

Worker::Conversation::~Conversation() {
  if (!is_outermost_) return;
  worker_.outer_ = 0;
  worker_.outer_name_.reset();
}

Worker::~Worker() {
  if (!member_.process) return;
  crew_->dismiss(plugin, member_.process);
}

const std::shared_ptr<Process>& Worker::process() {
  if (outer_ == 0 && (!member_.process || member_.process->is_over())) {
    member_ = crew_->hire(plugin, serial);
  }
  member_.keep_up_with(crew_->arena());
  return member_.process;
}

const std::shared_ptr<Process>& Worker::process_for_call() {
  const std::shared_ptr<Process>& last = member_.process;
  const bool is_unnoticed = last && last->is_over() && !last->has_lost_calls && !last->is_reported;
  return is_unnoticed ? last : process();
}

void stop_for_nonsense(Process& process, const Error& error) {
  process.stop({Code::io, text("it sent a message that makes no sense ({})", error.what())});
}

void Worker::ask(const std::function<void(const Process&)>& send,
                 const std::function<void(std::string_view)>& read) {
  const Turn turn(*this);
  for (;;) {
    const std::shared_ptr<Process> last = member_.process;
    const Sequence sent_before = last ? last->sent() : 0;
    const std::shared_ptr<Process> asked = process_for_call();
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
    if (refusal)
      fail(checked_code(static_cast<std::uint32_t>(refusal->code)), "{}", refusal->message);
    const Failure& failure = asked->failure();
    const bool is_anothers =
        asked == last && failure.request <= sent_before && asked->has_lost_calls;
    if (is_anothers && outer_ == 0) continue;
    asked->is_reported = true;
    throw Error(failure.code, failure.message, failure.kernel);
  }
}

void Worker::send_drops() noexcept {
  std::unique_lock lock(drops_mutex_);
  ++turns_;
  while (!drops_.empty() && member_.process && member_.process->has_room()) {
    const Id id = drops_.front();
    drops_.erase(drops_.begin());
    lock.unlock();
    send(request::Drop{id}, Errand::doing(Errand::Kind::loading, "unloading"));
    lock.lock();
  }
  --turns_;
  if (!member_.process || member_.process->is_over()) drops_.clear();
  has_drops_ = !drops_.empty();
}

void Worker::drop(Id id) noexcept {
  if (fork_depth_ != fork_depth()) return;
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
