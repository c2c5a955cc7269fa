#pragma once

// A queue whose work is done partly in this process and partly in workers, in order.

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backend/worker/mixed_event.hpp"
#include "backend/worker/worker.hpp"

namespace kerndock::backend::worker {

/// A function that is loaded in a worker, as a queue needs it.
class IsolatedFunction : public Function {
 public:
  IsolatedFunction() { is_isolated = true; }

  /// Null if it is not one.
  static const IsolatedFunction* from(const Function& function) {
    return function.is_isolated ? static_cast<const IsolatedFunction*>(&function) : nullptr;
  }

  [[nodiscard]] virtual Worker& worker() const = 0;
  /// For work of its call on that queue.
  [[nodiscard]] virtual Errand errand(std::uint64_t queue) const = 0;
  /// The caller has the worker's turn. `counts` is for a host function.
  virtual Ticket send_run(const Process& process, const KernelLaunch& launch, std::uint64_t queue,
                          std::span<const std::uint64_t> counts) const = 0;
};

/// Before it gives work to one process, the calling thread waits for what it gave any other. So no
/// process ever waits for another, and none starts on the results of work that may yet be lost.
///
/// Work is given in *calls*. Once anything that a call needs is lost, so is the call, and the queue
/// throws for the rest of its work.
class MixedQueue final : public Queue {
 public:
  using Send = std::function<Ticket(const Process&)>;

  /// `device` is the real one, and made `local`. With `is_shared`, see `share`.
  MixedQueue(std::shared_ptr<Device> device, std::unique_ptr<Queue> local,
             std::shared_ptr<Crew> crew, bool is_shared);

  const std::uint64_t serial = next_serial();

  [[nodiscard]] const Queue& own() const { return *local_; }
  [[nodiscard]] const Arena& arena() const { return crew_->arena(); }

  /// Says that others may queue work on its stream at any time. Any thread may call it.
  void share();
  [[nodiscard]] bool is_shared() const { return is_shared_; }

  void begin_call();
  void need(const Ticket& ticket);
  /// For a call that may read anything: it needs all the earlier ones, until their loss is told.
  void need_earlier_calls();
  /// Waits for the workers. Returns whether any call has been lost, with no word to the host yet.
  [[nodiscard]] bool wait_finds_untold_loss();
  /// Waits until it needs one process at most.
  void narrow_needs();
  [[nodiscard]] bool is_call_lost() const { return lost_.has_value(); }
  /// Returns what its verdict will be that of, unless it is known to be done. `is_whole` says that
  /// all of its work was given.
  std::optional<Ticket> end_call(bool is_whole);
  void forget_interruptions() { claims_.forget_interruptions(); }
  /// Has fills go to that function's worker, or with null to this process. Returns the last.
  const IsolatedFunction* fill_beside(const IsolatedFunction* function) {
    return std::exchange(beside_, function);
  }

  /// For work in this process, by whatever means.
  Queue& local();
  /// Waits until the worker may be given work.
  void turn_to(const Worker& worker);
  /// Does that, and calls `send` with the worker's turn.
  Ticket send_to(Worker& worker, const Send& send);
  /// For a request that was sent by other means.
  void note(const Ticket& ticket);
  /// Waits for the workers alone, and throws as `synchronize` does.
  void synchronize_workers();

  void launch(const KernelLaunch& launch) override;
  void copy(void* target, const void* source, std::size_t bytes) override;
  void fill(const Memset& fill) override;
  void enter(const std::function<void()>& action) override { local_->enter(action); }
  void replay(const DeviceGraph& graph) override { local().replay(graph); }

  void* allocate(std::size_t bytes) override { return allocate(bytes, Arena::Side::device); }
  void* allocate(std::size_t bytes, Arena::Side side);
  void release(void* memory) noexcept override;

  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  void copy_rows(const RowCopy& copy) override { local().copy_rows(copy); }
  StagingBuffer staging_buffer() override { return local_->staging_buffer(); }

  const Event& mark(std::size_t index) override;
  std::unique_ptr<Event> timed_event() override;
  std::unique_ptr<Event> blocking_event() override;
  void wait_for(const Event& event) override;
  void inherit_losses(const Event& event) override;
  /// Outside a call, it throws for any work that has been lost since it last did.
  void synchronize() override;
  bool poll() override;
  bool is_idle() override;
  void close() noexcept override { local_->close(); }

 private:
  [[nodiscard]] bool has_local_work() const { return has_local_work_ || is_shared_; }
  [[nodiscard]] std::vector<Ticket> pending();
  void add_awaited(const Ticket& ticket);
  /// Waits for every ticket but those that `is_spared`, and throws if the call is then lost.
  template <class IsSpared>
  void settle(const IsSpared& is_spared);
  void settle_all();
  [[noreturn]] void lose_call(const Ticket& cause);
  void finish_local_work();
  [[nodiscard]] std::unique_ptr<MixedEvent> new_event();
  [[nodiscard]] std::shared_ptr<Stamp> stamp_after(const std::vector<Ticket>& tickets) const;

  const std::shared_ptr<Device> device_;
  const std::unique_ptr<Queue> local_;
  const std::shared_ptr<Crew> crew_;
  std::atomic<bool> is_shared_;
  std::atomic<bool> has_local_work_{false};
  bool was_last_in_worker_ = false;
  std::weak_ptr<Worker> last_worker_;
  std::uint64_t last_worker_serial_ = 0;
  Claims claims_{serial};

  ForkSafeMutex mutex_;
  std::vector<Ticket> awaited_;  ///< What its next work comes after: one for each process.
  std::deque<MixedEvent> marks_;
  std::size_t local_marks_ = 0;

  // Of the call under way. Each list has one ticket for each process.
  bool is_in_call_ = false;
  std::vector<Ticket> needs_;
  std::vector<Ticket> sent_;
  std::optional<Ticket> lost_;
  const IsolatedFunction* beside_ = nullptr;
};

/// `queue` is of a device that `isolates`.
inline MixedQueue& as_mixed(Queue& queue) { return static_cast<MixedQueue&>(queue); }

}  // namespace kerndock::backend::worker
