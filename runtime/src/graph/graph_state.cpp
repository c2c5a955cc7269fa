#include "graph/graph_state.hpp"

#include <algorithm>
#include <utility>

#include "base/callback.hpp"
#include "base/fail.hpp"

namespace kerndock {
namespace {

/// Calls `visit` with each run of edits that are for one call.
template <class Edit, class Visit>
void for_each_call(std::span<Edit> edits, const Visit& visit) {
  while (!edits.empty()) {
    std::size_t count = 1;
    while (count < edits.size() && edits[count].call == edits.front().call) ++count;
    visit(edits.first(count));
    edits = edits.subspan(count);
  }
}

void check_names(const graph::Node& node, std::span<const Argument> values) {
  for (const Argument& value : values) {
    if (value.name.empty()) {
      fail(Code::bad_argument, "{}: a graph's arguments are set by name", node.command.name());
    }
    if (std::any_of(values.data(), &value,
                    [&](const Argument& a) { return a.name == value.name; })) {
      fail(Code::bad_argument, "{}: {} is given twice", node.command.name(), value.name);
    }
  }
}

}  // namespace

GraphState::GraphState(std::shared_ptr<void> runtime, std::vector<graph::Node> nodes,
                       command::Executor& executor, graph::Compiler& compiler, bool in_order)
    : runtime_(std::move(runtime)),
      device_(executor.device()),
      compiler_(compiler),
      nodes_(std::move(nodes)),
      schedule_(in_order),
      lowering_(nodes_, schedule_, *executor.timeline().pool(), compiler) {
  for (std::size_t call = 0; call < nodes_.size(); ++call) {
    const command::Command& command = nodes_[call].command;
    schedule_.add(command.effects());
    calls_by_name_[std::string(command.name())].push_back(call);
    if (command.kernel() != nullptr) calls_by_name_[command.kernel()->schema.name].push_back(call);
  }
  lowering_.prepare([&]() -> command::Executor& { return executor; });
}

std::unique_lock<ForkSafeMutex> GraphState::take_turn() {
  if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
  if (InCallback::is_any()) {
    fail(Code::bad_argument,
         "a callback can't use a graph that is in use: that may be by its own caller");
  }
  return std::unique_lock(mutex_);
}

void GraphState::check_has_call(std::size_t call) const {
  if (call < size()) return;
  fail(Code::bad_argument, "the graph has {}, so there is no call {}",
       counted(static_cast<std::int64_t>(size()), "call"), call);
}

void GraphState::replay(command::Executor& executor) {
  const auto lock = take_turn();
  lowering_.prepare([&]() -> command::Executor& { return executor; });
  lowering_.replay(executor);
}

void GraphState::optimize(const graph::Lowering::GetExecutor& executor) {
  if (schedule_.is_in_order() || !compiler_.why_off(device_.info()).empty()) return;
  auto lock = take_turn();
  lowering_.prepare(executor);
  const std::shared_ptr<graph::Job> job = lowering_.make_job();
  if (!job) return;
  lock.unlock();
  compiler_.run(*job);
  lock.lock();
  lowering_.prepare(executor);
  lowering_.finish(*job);
}

void GraphState::report(const graph::Lowering::GetExecutor& executor,
                        const std::function<void(const graph::Report&)>& visit) {
  const auto lock = take_turn();
  visit(lowering_.report(executor));
}

void GraphState::for_each_node(const std::function<void(graph::Node&)>& visit) {
  const auto lock = take_turn();
  std::for_each(nodes_.begin(), nodes_.end(), visit);
}

void GraphState::look(
    const std::function<void(std::span<const graph::Node>, const graph::Dependencies&)>& visit) {
  const auto lock = take_turn();
  visit(nodes_, schedule_.dependencies());
}

void GraphState::set(std::size_t call, std::span<const Argument> values) {
  check_has_call(call);
  const auto lock = take_turn();
  change({&call, 1}, values);
}

std::span<const std::size_t> GraphState::calls_of(std::string_view name) const {
  const auto calls = calls_by_name_.find(name);
  return calls != calls_by_name_.end() ? calls->second : std::span<const std::size_t>();
}

void GraphState::set(std::span<const std::size_t> calls, std::span<const Argument> values) {
  const auto lock = take_turn();
  change(calls, values);
}

[[gnu::flatten]] void GraphState::change(std::span<const std::size_t> calls,
                                         std::span<const Argument> values) {
  check_names(nodes_[calls.front()], values);
  edits_.clear();
  assignments_.clear();
  for (const std::size_t call : calls) {
    if (!add_assignments(call, values)) add_edits(call, values);
  }
  if (!edits_.empty()) apply_edits();
  for (const auto& [call, scalar, value] : assignments_) {
    nodes_[call].command.binding()->take_scalar(*scalar, *value);
    nodes_[call].arguments.overwrite(scalar->place, *value);
    lowering_.note_new_value(call);
  }
}

bool GraphState::add_assignments(std::size_t call, std::span<const Argument> values) {
  graph::Node& node = nodes_[call];
  const bind::Binding* binding = node.command.binding();
  if (binding == nullptr) return false;
  const std::size_t before = assignments_.size();
  for (const Argument& value : values) {
    const bind::Binding::Scalar* scalar = binding->find_free_scalar(value);
    if (scalar == nullptr || node.arguments.list()[scalar->place].type != value.type) {
      assignments_.resize(before);
      return false;
    }
    assignments_.push_back({call, scalar, &value});
  }
  return true;
}

void GraphState::replace(const Argument& old, const Argument& replacement) {
  const std::size_t bytes = command::check_device_side(old, memory::Access::read, "replace");
  if (command::check_device_side(replacement, memory::Access::read, "replace") != bytes ||
      old.type != replacement.type) {
    fail(Code::bad_argument, "replace: the old buffer has {} {}, but the new one has {} {}",
         old.count, to_string(old.type), replacement.count, to_string(replacement.type));
  }
  if (bytes == 0) return;
  const memory::ByteRange whole = graph::range_of(old);
  const auto lock = take_turn();
  edits_.clear();
  for (const std::size_t call : buffer_index().calls_at(whole)) {
    const graph::Node& node = nodes_[call];
    for (std::size_t place = 0; place < node.arguments.list().size(); ++place) {
      Argument argument = node.arguments.list()[place];
      const memory::ByteRange range = graph::range_of(argument);
      if (!range.overlaps(whole)) continue;
      if (!whole.contains(range)) {
        fail(Code::bad_argument, "replace: only part of {}'s {} lies in the buffer",
             node.command.name(), node.command.name_at(place));
      }
      argument.data = command::writable(replacement.data) + (range.start - whole.start);
      argument.allocation = replacement.allocation;
      argument.writable = argument.writable && replacement.writable;
      edits_.push_back({call, place, argument});
    }
  }
  if (edits_.empty()) fail(Code::bad_argument, "replace: no call of the graph uses that buffer");
  apply_edits();
}

graph::BufferIndex& GraphState::buffer_index() {
  if (buffer_index_) return *buffer_index_;
  graph::BufferIndex index;
  for (std::size_t call = 0; call < size(); ++call) index.add(call, nodes_[call].arguments.list());
  return buffer_index_.emplace(std::move(index));
}

void GraphState::add_edits(std::size_t call, std::span<const Argument> values) {
  const graph::Node& node = nodes_[call];
  const std::span<const Argument> kept = node.arguments.list();
  std::size_t end = kept.size();
  for (const Argument& value : values) {
    std::optional<std::size_t> place = node.command.place_of(value.name);
    if (!place) {
      const auto named = std::find_if(kept.begin(), kept.end(),
                                      [&](const Argument& a) { return a.name == value.name; });
      place = named != kept.end() ? static_cast<std::size_t>(named - kept.begin()) : end++;
    }
    edits_.push_back({call, *place, value, *place >= kept.size()});
  }
}

void GraphState::try_edits(std::span<Edit> edits) {
  graph::Node& node = nodes_[edits.front().call];
  bool has_buffers = false;
  for (Edit& edit : edits) {
    if (edit.is_addition) node.arguments.add(edit.argument.name);
    has_buffers = has_buffers || edit.argument.kind != Argument::Kind::scalar;
    node.arguments.swap(edit.place, edit.argument);
  }
  edits.front().moves_memory = node.check_again() || has_buffers;
}

void GraphState::undo_edits(std::span<Edit> edits) {
  graph::Node& node = nodes_[edits.front().call];
  for (Edit& edit : edits) node.arguments.swap(edit.place, edit.argument);
  for (const Edit& edit : edits) {
    if (edit.is_addition) node.arguments.remove_last();
  }
  node.check_again();
}

void GraphState::keep_edits(std::span<Edit> edits) {
  const std::size_t call = edits.front().call;
  graph::Node& node = nodes_[call];
  if (edits.front().moves_memory) note_move(edits);
  for (const Edit& edit : edits) node.arguments.keep(edit.place);
  lowering_.note_change(call);
}

[[gnu::noinline]] void GraphState::note_move(std::span<Edit> edits) {
  const std::size_t call = edits.front().call;
  graph::Node& node = nodes_[call];
  schedule_.change(call, node.command.effects());
  if (!buffer_index_) return;
  const auto swap_all = [&] {
    for (Edit& edit : edits) node.arguments.swap(edit.place, edit.argument);
  };
  swap_all();
  buffer_index_->remove(call, node.arguments.list());
  swap_all();
  buffer_index_->add(call, node.arguments.list());
}

void GraphState::apply_edits() {
  const std::span<Edit> all(edits_);
  std::size_t tried = 0;
  try {
    for_each_call(all, [&](std::span<Edit> edits) {
      tried += edits.size();
      try_edits(edits);
    });
  } catch (...) {
    for_each_call(all.first(tried), [&](std::span<Edit> edits) { undo_edits(edits); });
    throw;
  }
  for_each_call(all, [&](std::span<Edit> edits) { keep_edits(edits); });
}

}  // namespace kerndock
