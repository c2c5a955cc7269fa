#include "backend/worker/mixed_queue.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace kerndock::backend::worker {
namespace {

void keep_latest(std::vector<Ticket>& tickets, const Ticket& ticket) {
  const auto known = std::ranges::find(tickets, ticket.process, &Ticket::process);
  if (known == tickets.end()) return tickets.push_back(ticket);
  known->request = std::max(known->request, ticket.request);
}

}  // namespace

MixedQueue::MixedQueue(std::shared_ptr<Device> device, std::unique_ptr<Queue> local,
                       std::shared_ptr<Crew> crew, bool is_shared)
    : Queue(local->progress),
      device_(std::move(device)),
      local_(std::move(local)),
      crew_(std::move(crew)),
      is_shared_(is_shared) {}

std::vector<Ticket> MixedQueue::pending() {
  crew_->check_not_inherited();
  const std::lock_guard lock(mutex_);
  std::erase_if(awaited_,
                [](const Ticket& ticket) { return ticket.verdict() != Ticket::Verdict::pending; });
  return awaited_;
}

void MixedQueue::add_awaited(const Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  keep_latest(awaited_, ticket);
}

void MixedQueue::lose_call(const Ticket& cause) {
  if (!lost_) lost_ = cause;
  fail(Code::data_lost, "the call is lost: {}", lost_->process->failure().message);
}

template <class IsSpared>
void MixedQueue::settle(const IsSpared& is_spared) {
  if (lost_) lose_call(*lost_);
  std::unique_lock lock(mutex_);
  const bool has_any = !std::ranges::all_of(awaited_, is_spared);
  lock.unlock();
  if (has_any) {
    for (const Ticket& ticket : pending()) {
      if (!is_spared(ticket)) ticket.wait();
    }
    std::ignore = pending();
  }
  for (const Ticket& ticket : needs_) {
    if (!is_spared(ticket) && ticket.is_lost()) lose_call(ticket);
  }
  std::erase_if(needs_, std::not_fn(is_spared));
}

void MixedQueue::settle_all() {
  crew_->check_not_inherited();
  settle([](const Ticket& /*ticket*/) { return false; });
}

void MixedQueue::share() {
  is_shared_ = true;
  for (const Ticket& ticket : pending()) ticket.wait();
}

void MixedQueue::begin_call() {
  crew_->check_not_inherited();
  is_in_call_ = true;
}

void MixedQueue::need(const Ticket& ticket) {
  add_awaited(ticket);
  keep_latest(needs_, ticket);
}

void MixedQueue::need_earlier_calls() {
  for (const Ticket& ticket : claims_.open()) need(ticket);
}

bool MixedQueue::wait_finds_untold_loss() {
  for (const Ticket& ticket : pending()) ticket.wait();
  return !claims_.open().empty();
}

void MixedQueue::narrow_needs() {
  if (needs_.empty() && !lost_) return;
  const Process* last = needs_.empty() ? nullptr : needs_.back().process.get();
  const auto is_spared = [&](const Ticket& ticket) { return ticket.process.get() == last; };
  if (lost_ || !std::ranges::all_of(needs_, is_spared)) settle(is_spared);
}

std::optional<Ticket> MixedQueue::end_call(bool is_whole) {
  std::optional<Ticket> verdict = std::exchange(lost_, {});
  for (const Ticket& ticket : sent_) {
    std::atomic<Sequence>& first = ticket.process->first_call;
    if (is_whole && first == 0) first = ticket.request;
  }
  if (!verdict && !needs_.empty() && (is_whole || !sent_.empty())) {
    verdict = std::move(needs_.back());
  }
  if (verdict) claims_.add(*verdict);
  needs_.clear();
  sent_.clear();
  is_in_call_ = false;
  return verdict;
}

void MixedQueue::finish_local_work() {
  if (!has_local_work()) return;
  local_->synchronize();
  has_local_work_ = false;
}

Queue& MixedQueue::local() {
  has_local_work_ = true;  // A host function may use the stream even if this throws.
  settle_all();
  was_last_in_worker_ = false;
  return *local_;
}

void MixedQueue::turn_to(const Worker& worker) {
  settle([&](const Ticket& ticket) { return ticket.process->owner() == worker.serial; });
  finish_local_work();
}

Ticket MixedQueue::send_to(Worker& worker, const Send& send) {
  turn_to(worker);
  const Worker::Turn turn(worker);
  const auto check_is_told = [&] {
    if (const Ticket* loss = is_in_call_ ? claims_.untold_loss(worker.serial) : nullptr) {
      lose_call(*loss);
    }
  };
  // Until the host has been told, its calls fare as they would have, had they been queued sooner.
  check_is_told();
  const Process& process = *worker.process();
  check_is_told();
  settle([&](const Ticket& ticket) { return ticket.process.get() == &process; });
  if (std::exchange(last_worker_serial_, worker.serial) != worker.serial) {
    last_worker_ = worker.weak_from_this();
  }
  Ticket ticket = send(process);
  note(ticket);
  return ticket;
}

void MixedQueue::note(const Ticket& ticket) {
  was_last_in_worker_ = true;
  add_awaited(ticket);
  if (!is_in_call_) return;
  keep_latest(needs_, ticket);
  keep_latest(sent_, ticket);
  claims_.add(ticket);
}

void MixedQueue::launch(const KernelLaunch& launch) {
  const IsolatedFunction* isolated = IsolatedFunction::from(launch.function);
  if (isolated == nullptr) return local().launch(launch);
  const auto send = [&](const Process& process) {
    return isolated->send_run(process, launch, serial, {});
  };
  send_to(isolated->worker(), std::cref(send));
}

void MixedQueue::fill(const Memset& fill) {
  if (beside_ == nullptr) return local().fill(fill);
  send_to(beside_->worker(), [&](const Process& /*process*/) {
    return beside_->worker().send(request::Fill{fill}, beside_->errand(serial));
  });
}

void MixedQueue::copy(void* target, const void* source, std::size_t bytes) {
  local().copy(target, source, bytes);
}

void MixedQueue::upload(void* target, const void* source, std::size_t bytes) {
  local().upload(target, source, bytes);
}

void MixedQueue::download(void* target, const void* source, std::size_t bytes) {
  local().download(target, source, bytes);
}

void* MixedQueue::allocate(std::size_t bytes, Arena::Side side) {
  crew_->check_not_inherited();
  Arena& arena = crew_->arena();
  const std::uint64_t version = arena.version();
  void* memory = arena.allocate(bytes, side, serial);
  try {
    if (arena.version() != version) crew_->update_spares();
  } catch (const Error&) {
    release(memory);
    throw;
  }
  return memory;
}

void MixedQueue::release(void* memory) noexcept try {
  std::unique_ptr<MixedEvent> after = new_event();
  const auto [local, tickets] = after->place();
  crew_->arena().release(memory, serial, local || !tickets.empty() ? std::move(after) : nullptr);
} catch (const Error&) {
  // The device has faulted, or this is a forked child: memory that may be in use is left alone.
}

std::unique_ptr<MixedEvent> MixedQueue::new_event() {
  std::vector<Ticket> tickets = pending();
  return std::make_unique<MixedEvent>(
      MixedEvent::Place{has_local_work() ? local_->blocking_event() : nullptr, std::move(tickets)});
}

const Event& MixedQueue::mark(std::size_t index) {
  MixedEvent::Place place{.tickets = pending()};
  if (has_local_work()) {
    const std::size_t local_index = std::min(index, local_marks_);
    place.local = {std::shared_ptr<void>(), &local_->mark(local_index)};
    local_marks_ = std::max(local_marks_, local_index + 1);
  }
  MixedEvent& mark = index < marks_.size() ? marks_[index] : marks_.emplace_back();
  mark.move_to(std::move(place));
  return mark;
}

std::unique_ptr<Event> MixedQueue::blocking_event() {
  std::unique_ptr<MixedEvent> event = new_event();
  event->claims = claims_.so_far();
  return event;
}

// Nothing waits for the worker's note, which may be behind other streams' calls.
std::shared_ptr<Stamp> MixedQueue::stamp_after(const std::vector<Ticket>& tickets) const {
  auto stamp = std::make_shared<Stamp>(Clock::now());
  for (const Ticket& ticket : tickets) ticket.process->stamp_when_seen(ticket.request, stamp);
  if (const std::shared_ptr<Worker> worker = last_worker_.lock(); worker && tickets.size() == 1) {
    worker->try_to_note_time(*tickets[0].process);
  }
  return stamp;
}

std::unique_ptr<Event> MixedQueue::timed_event() {
  auto event = std::make_unique<MixedEvent>();
  event->claims = claims_.so_far();
  MixedEvent::Place place{.tickets = pending()};
  if (!place.tickets.empty() || (was_last_in_worker_ && !has_local_work())) {
    event->stamp = stamp_after(place.tickets);
  }
  if (!event->stamp || has_local_work()) {
    event->device = device_;
    has_local_work_ = true;
    place.local = local_->timed_event();
  }
  event->move_to(std::move(place));
  return event;
}

void MixedQueue::wait_for(const Event& event) {
  const auto* mixed = dynamic_cast<const MixedEvent*>(&event);
  const auto [local, tickets] =
      mixed != nullptr ? mixed->place() : MixedEvent::Place{{std::shared_ptr<void>(), &event}};
  if (local) {
    has_local_work_ = true;
    local_->wait_for(*local);
  }
  std::ignore = pending();
  for (const Ticket& ticket : tickets) is_shared_ ? ticket.wait() : add_awaited(ticket);
}

void MixedQueue::inherit_losses(const Event& event) {
  const auto* mixed = dynamic_cast<const MixedEvent*>(&event);
  // Others wait for a shared stream without asking us.
  if (mixed == nullptr || is_shared_) return event.report_loss();
  claims_.add(mixed->claims);
}

void MixedQueue::synchronize_workers() {
  settle_all();
  if (!is_in_call_) claims_.report_and_forget();
}

void MixedQueue::synchronize() {
  finish_local_work();
  synchronize_workers();
}

bool MixedQueue::poll() {
  if (!pending().empty() || (has_local_work() && !local_->poll())) return false;
  synchronize_workers();
  return true;
}

bool MixedQueue::is_idle() try {
  return pending().empty() && local_->is_idle();
} catch (const Error&) {
  return false;
}

}  // namespace kerndock::backend::worker
