#include "tools/check/guarded_run.hpp"

#include "backend/cpu/cpu_device.hpp"
#include "base/child.hpp"
#include "tools/check/rerun.hpp"

namespace kerndock::tools::check {

GuardedRun::GuardedRun(const Case& subject, const Plan& plan, registry::KernelEntry& kernel,
                       const std::shared_ptr<Context>& context)
    : case_(subject),
      plan_(plan),
      on_cpu_(context->device().info().can.reaches_host_memory),
      conductor_(plan_.order, plan_.poison, case_.description.size()),
      stream_(context),
      command_(registry::Callee::latest(kernel), context->device(), case_.arguments,
               case_.settings()) {
  command_.give(*instance_);
  command_.check(case_.launch, case_.arguments);
  for (const schema::Parameter& parameter : case_.signature->parameters) place(parameter);
  if (on_cpu_ && plan_.is_watched) backend::watch(queue(), conductor_);
  if (!plan_.finds_races) conductor_.races.give_up();
  write_globals(case_, kernel.plugin, stream_);
}

Outcome GuardedRun::perform(unsigned seconds) {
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
    if (plan_.follows_state) stream_.executor().run(command_);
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

Fault GuardedRun::explain_crash(const char* cause, const void* address) const {
  if (conductor_.division) return *conductor_.division;
  const std::string who = plan_.is_watched ? conductor_.who() : "it";
  for (const Guarded* memory : all_memories()) {
    if (std::optional<Fault> fault = memory->explain(address, who)) {
      fault->message += conductor_.where();
      return *fault;
    }
  }
  return {
      Fault::Kind::crash,
      text("{} crashed: {}{}{}", who, cause, conductor_.where(),
           plan_.place == Place::at_start ? "" : "; if it needs a buffer aligned, say align(N)")};
}

Fault GuardedRun::explain_failure(std::string_view message) const {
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

std::byte* GuardedRun::upload(const Guarded& memory) {
  void* copy = queue().allocate(memory.pages().size());
  queue().upload(copy, memory.pages().data(), memory.pages().size());
  return static_cast<std::byte*>(copy);
}

void GuardedRun::place(const schema::Parameter& buffer) {
  if (!buffer.is_buffer() ||
      command_.root().call().bound[buffer.index].kind == Argument::Kind::null) {
    return;
  }
  if (plan_.in_place && buffer.index == (*plan_.in_place)[1]) return;
  const std::uint16_t source =
      plan_.in_place && buffer.index == (*plan_.in_place)[0] ? (*plan_.in_place)[1] : buffer.index;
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

std::vector<const Guarded*> GuardedRun::all_memories() const {
  std::vector<const Guarded*> all;
  for (const Guarded& memory : memories_) all.push_back(&memory);
  if (conductor_.dynamic_shared()) all.push_back(&*conductor_.dynamic_shared());
  return all;
}

Outcome GuardedRun::inspect() const {
  if (conductor_.division) return {conductor_.division};
  for (const Guarded* memory : all_memories()) {
    if (std::optional<Fault> fault = memory->find_damage()) return {fault};
  }
  Outcome outcome{conductor_.breach ? conductor_.breach : conductor_.find_race()};
  outcome.outputs.resize(case_.signature->parameters.size());
  for (const auto& [index, which] : memory_of_) {
    const schema::Parameter& buffer = case_.signature->parameters[index];
    if (buffer.is_written() &&
        (buffer.is_passed() || (plan_.follows_state && buffer.role == Role::state))) {
      outcome.outputs[index] = memories_[which].elements();
    }
  }
  return outcome;
}

}  // namespace kerndock::tools::check
