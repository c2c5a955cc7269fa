#include "tools/check/trial.hpp"

#include <algorithm>
#include <deque>

#include "backend/backends.hpp"
#include "backend/cpu/cpu_device.hpp"
#include "base/child.hpp"
#include "base/fail.hpp"
#include "base/system.hpp"
#include "core/stream_state.hpp"
#include "tools/check/gradient_trial.hpp"
#include "tools/check/rerun.hpp"
#include "tools/check/wire.hpp"

namespace kerndock::tools::check {
namespace {

Outcome outcome_of(const Error& error, const Trial& trial) {
  // Cases are made to suit the kernel's own schema. A step may refuse some, as a device may; and
  // nobody has yet asked whether the code has the variants that a comparison needs.
  const bool is_refused = error.code() == Code::bad_argument &&
                          (trial.subject->kernel->has_steps() || trial.gradients != nullptr);
  if (error.code() == Code::unsupported || error.code() == Code::bad_launch || is_refused) {
    return {.declined = error.code(), .reason = error.what()};
  }
  const bool crashed = error.code() == Code::device_fault;
  return {Fault{crashed ? Fault::Kind::crash : Fault::Kind::error, error.what()}};
}

/// For a process that ended without a word.
Outcome outcome_of(const Child::End& end, unsigned seconds) {
  if (end.timed_out) {
    return {Fault{Fault::Kind::timeout,
                  text("it hadn't finished after {}", counted(seconds, "second"))}};
  }
  return {Fault{Fault::Kind::crash, text("its process ended: {}", end.cause)}};
}

class Run {
 public:
  Run(const Trial& trial, const std::shared_ptr<Context>& context)
      : case_(*trial.subject),
        plan_(trial.plan),
        on_cpu_(context->device().info().can.reaches_host_memory),
        conductor_(plan_.order, plan_.poison, case_.description.size()),
        stream_(context),
        command_(registry::Callee::latest(context->registry.kernel(case_.kernel->full_name)),
                 context->device(), case_.arguments, case_.settings()) {
    command_.give(*instance_);
    command_.check(case_.launch, case_.arguments);
    for (const schema::Parameter& parameter : case_.signature->parameters) place(parameter);
    if (on_cpu_) backend::watch(queue(), conductor_);
    if (!plan_.finds_races) conductor_.races.give_up();
    write_globals(case_, stream_);
  }

  Outcome perform(unsigned seconds) {
    std::vector<std::byte*> addresses;
    for (const Guarded& memory : memories_) {
      addresses.push_back(on_cpu_ ? memory.pages().data() : upload(memory));
    }
    for (const auto& [index, which] : memory_of_) {
      const Guarded& memory = memories_[which];
      command_.place(case_.signature->parameters[index],
                     addresses[which] + (memory.buffer().data() - memory.pages().data()));
    }
    Child::limit_time(seconds);
    try {
      stream_.executor().run(command_);
    } catch (const Error& error) {
      if (conductor_.division) return {conductor_.division};
      if (conductor_.failure == Fault::Kind::error) throw;
      return {explain_failure(error.what())};
    }
    for (std::size_t i = 0; i < memories_.size() && !on_cpu_; ++i) {
      queue().download(memories_[i].pages().data(), addresses[i], memories_[i].pages().size());
      queue().release(addresses[i]);
    }
    stream_.timeline().synchronize();
    Child::limit_time(0);
    return inspect();
  }

  [[nodiscard]] Fault explain_crash(const char* cause, const void* address) const {
    if (conductor_.division) return *conductor_.division;
    for (const Guarded* memory : all_memories()) {
      if (std::optional<Fault> fault = memory->explain(address, conductor_.who())) {
        fault->message += conductor_.where();
        return *fault;
      }
    }
    return {
        Fault::Kind::crash,
        text("{} crashed: {}{}{}", conductor_.who(), cause, conductor_.where(),
             plan_.place == Place::at_start ? "" : "; if it needs a buffer aligned, say align(N)")};
  }

 private:
  backend::Queue& queue() { return stream_.timeline().queue(); }

  [[nodiscard]] Fault explain_failure(std::string_view message) const {
    const std::string name = case_.kernel->full_name + ": ";
    Fault fault{conductor_.failure,
                std::string(message.substr(message.starts_with(name) ? name.size() : 0))};
    for (const Guarded& memory : memories_) {
      if (const std::optional<Fault> within = memory.explain(conductor_.failed_at, "")) {
        fault = {fault.kind,
                 text("{}; that is {}[{}], and if the buffer must be aligned, say align(N)",
                      fault.message, within->buffer, within->index.value_or(0)),
                 within->buffer, within->index};
      }
    }
    return fault;
  }

  std::byte* upload(const Guarded& memory) {
    void* copy = queue().allocate(memory.pages().size());
    queue().upload(copy, memory.pages().data(), memory.pages().size());
    return static_cast<std::byte*>(copy);
  }

  void place(const schema::Parameter& buffer) {
    if (!buffer.is_buffer() ||
        command_.root().call().bound[buffer.index].kind == Argument::Kind::null) {
      return;
    }
    if (plan_.in_place && buffer.index == (*plan_.in_place)[1]) return;
    const std::uint16_t source = plan_.in_place && buffer.index == (*plan_.in_place)[0]
                                     ? (*plan_.in_place)[1]
                                     : buffer.index;
    memory_of_[buffer.index] = memory_of_[source] = memories_.size();
    const std::string zeros(
        buffer.role == Role::state ? command_.root().call().bound[buffer.index].bytes : 0, 0);
    Guarded& memory = memories_.emplace_back(
        Guarded::Shape{buffer.name, command_.root().call().layout_of(buffer), buffer.type.size,
                       command_.root().alignment_of(buffer)},
        plan_.place, plan_.poison, buffer.role == Role::state ? zeros : case_.contents[source]);
    const std::int64_t run = command_.root().call().pointwise_run();
    if (buffer.is_pointwise && run != 0) {
      conductor_.promise.watch(buffer.name, memory.buffer(), buffer.type.size, run);
    }
    if (!buffer.is_written()) {
      memory.make_read_only(on_cpu_);
    } else if (plan_.finds_races && !case_.kernel->hints->ignore.contains(buffer.name)) {
      conductor_.races.watch(buffer.name, memory.buffer(), buffer.type.size);
    }
  }

  [[nodiscard]] std::vector<const Guarded*> all_memories() const {
    std::vector<const Guarded*> all;
    for (const Guarded& memory : memories_) all.push_back(&memory);
    if (conductor_.dynamic_shared()) all.push_back(&*conductor_.dynamic_shared());
    return all;
  }

  [[nodiscard]] Outcome inspect() const {
    if (conductor_.division) return {conductor_.division};
    for (const Guarded* memory : all_memories()) {
      if (std::optional<Fault> fault = memory->find_damage()) return {fault};
    }
    Outcome outcome{conductor_.breach ? conductor_.breach : conductor_.find_race()};
    outcome.outputs.resize(case_.signature->parameters.size());
    for (const auto& [index, which] : memory_of_) {
      const schema::Parameter& buffer = case_.signature->parameters[index];
      if (buffer.is_written() && buffer.is_passed()) {
        outcome.outputs[index] = memories_[which].elements();
      }
    }
    return outcome;
  }

  const Case& case_;
  const Plan& plan_;
  const bool on_cpu_;
  Conductor conductor_;
  StreamState stream_;
  std::shared_ptr<memory::Instance> instance_ = std::make_shared<memory::Instance>();
  command::CallTree command_;
  std::deque<Guarded> memories_;
  std::map<std::uint16_t, std::size_t> memory_of_;  ///< By parameter.
};

void report_crashes_plainly(const Descriptor& parent) {
  Child::on_crash([&](const char* cause, const void*) {
    send({Fault{Fault::Kind::crash, cause}}, parent);
  });
}

/// In the child, as are the next two.
Outcome run_guarded(const Trial& trial, const std::shared_ptr<Context>& context, unsigned seconds,
                    const Descriptor& parent) {
  Run run(trial, context);
  Child::on_crash([&](const char* cause, const void* address) {
    send({run.explain_crash(cause, address)}, parent);
  });
  return run.perform(seconds);
}

Outcome run_comparison(const Trial& trial, const std::shared_ptr<Context>& context,
                       unsigned seconds, const Descriptor& parent) {
  report_crashes_plainly(parent);
  return compare_gradients(*trial.gradients, context, seconds, [&](const Case& backward) {
    Outcome outcome = run_guarded({&backward, trial.plan}, context, seconds, parent);
    report_crashes_plainly(parent);
    return outcome.fault;
  });
}

/// Returns whether the device can go on.
bool run_here(const Trial& trial, const std::function<std::shared_ptr<Context>()>& open,
              unsigned seconds, const Descriptor& parent) {
  Outcome outcome;
  try {
    const auto run = trial.gradients != nullptr ? run_comparison : run_guarded;
    outcome = run(trial, open(), seconds, parent);
  } catch (const Error& error) {
    outcome = outcome_of(error, trial);
  }
  Child::limit_time(0);
  report_crashes_plainly(parent);
  send(outcome, parent);
  return !outcome.fault || outcome.fault->kind != Fault::Kind::crash;
}

}  // namespace

std::vector<Outcome> run_on_cpu(std::span<const Trial> trials,
                                const std::shared_ptr<Context>& context, unsigned seconds) {
  std::vector<Outcome> outcomes;
  std::deque<Child> running;
  while (outcomes.size() < trials.size()) {
    while (running.size() < core_count() && outcomes.size() + running.size() < trials.size()) {
      const Trial& trial = trials[outcomes.size() + running.size()];
      running.emplace_back([&](const Descriptor& parent) {
        run_here(
            trial, [&] { return context; }, seconds, parent);
      });
    }
    const Child::End end = running.front().wait();
    running.pop_front();
    const std::vector<Outcome> told = receive(end.written);
    outcomes.push_back(told.empty() ? outcome_of(end, seconds) : told.front());
  }
  return outcomes;
}

std::vector<Outcome> run_on_gpu(std::span<const Trial> trials, const Config& config,
                                unsigned seconds) {
  std::vector<Outcome> outcomes;
  while (outcomes.size() < trials.size()) {
    const Child::End end =
        Child([&](const Descriptor& parent) {
          // Each run loads the code afresh, for globals as they started. The last keeps the GPU
          // open.
          std::shared_ptr<Context> last;
          const auto open = [&] { return last = std::make_shared<Context>(config); };
          for (const Trial& trial : trials.subspan(outcomes.size())) {
            if (!run_here(trial, open, seconds, parent)) break;
          }
        }).wait();
    for (Outcome& outcome : receive(end.written)) outcomes.push_back(std::move(outcome));
    if (!end.cause.empty()) outcomes.push_back(outcome_of(end, seconds));
  }
  outcomes.resize(trials.size());
  return outcomes;
}

std::string find_device(const Config& config) {
  const Child::End end =
      Child([&](const Descriptor& parent) {
        Outcome outcome;
        try {
          outcome.reason = backend::open_device(config.device, Log(LogLevel::off))->info().name;
        } catch (const Error& error) {
          outcome = {.declined = error.code(), .reason = error.what()};
        }
        send(outcome, parent);
      }).wait();
  const std::vector<Outcome> told = receive(end.written);
  if (told.empty()) fail(Code::driver, "opening the device ended its process: {}", end.cause);
  if (told.front().declined) fail(*told.front().declined, "{}", told.front().reason);
  return told.front().reason;
}

}  // namespace kerndock::tools::check
