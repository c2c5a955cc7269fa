#include "graph/compiler/report.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace kerndock::graph {
namespace {

/// Its kernels' launches and its host functions; or itself, if it is no call of a kernel.
std::size_t launches_of(const command::Command& command) {
  std::size_t count = command.kernel() == nullptr ? 1 : 0;
  command.for_each_call([&](const command::KernelCall& call) {
    if (call.launches() || call.kernel().schema.host) ++count;
  });
  return count;
}

std::vector<std::size_t> calls_of(std::span<const std::size_t> members, const Plan& plan) {
  std::set<std::size_t> calls;
  for (const std::size_t member : members) calls.insert(plan.operations[member].node);
  return {calls.begin(), calls.end()};
}

/// `calls 0 to 3, 7 and 9`.
std::string spell_calls(const std::vector<std::size_t>& calls) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < calls.size(); first = ++last) {
    while (last + 1 < calls.size() && calls[last + 1] == calls[last] + 1) ++last;
    if (last == first + 1) last = first;
    runs.push_back(last == first ? text("{}", calls[first])
                                 : text("{} to {}", calls[first], calls[last]));
  }
  return text("{} {}", calls.size() == 1 ? "steps of call" : "calls", list_of(runs, "and"));
}

std::string spell_fusion(const Stage& stage, bool has_short_path, const Plan& plan) {
  const std::string fused = text("fused ({})", spell_calls(calls_of(stage.members, plan)));
  const std::int64_t held = std::ranges::count(stage.is_held, true);
  if (held == 0 || !has_short_path) return fused + ", through memory";
  return text("{}, with {} in registers", fused, counted(held, "buffer"));
}

/// What was done comes first, and then why no more was.
std::string spell_launch(std::size_t operation, const CompiledPart& part) {
  const Plan& plan = part.plan();
  const std::size_t number = part.group_of(operation);
  const Group& group = plan.groups[number];
  const auto stage = std::ranges::find_if(group.stages, [&](const Stage& some) {
    return std::ranges::count(some.members, operation) != 0;
  });
  std::vector<std::string> words;
  if (stage->is_fused()) {
    const bool has_short_path = part.has_short_path(number, stage - group.stages.begin());
    words.push_back(spell_fusion(*stage, has_short_path, plan));
  }
  const bool is_merged = group.stages.size() > 1;
  if (is_merged) words.push_back(text("merged ({})", spell_calls(calls_of(group.members(), plan))));
  if (group.overlaps) words.emplace_back("overlapped");
  if (words.empty()) words.emplace_back("as recorded");

  const auto& [fuse, merge, overlap] = plan.remarks[operation];
  if (!stage->is_fused()) words.push_back("can't fuse: " + fuse);
  if (!stage->is_fused() && !is_merged) words.push_back("can't merge: " + merge);
  if (!group.overlaps) words.push_back("can't overlap: " + overlap);
  return join(words, "; ");
}

}  // namespace

std::size_t Report::launches() const {
  std::size_t count = 0;
  for (const auto& [first, end, compiled, why_plain] : stretches_) {
    if (compiled == nullptr) {
      for (const Node& node : nodes_.subspan(first, end - first)) {
        count += launches_of(node.command);
      }
      continue;
    }
    const Plan& plan = compiled->plan();
    for (const Group& group : plan.groups) {
      const Operation& operation = plan.operations[group.stages.front().members.front()];
      if (operation.launch() != nullptr) ++count;
      if (operation.whole() != nullptr) count += launches_of(nodes_[operation.node].command);
    }
  }
  return count;
}

std::string Report::explain(std::size_t node, const Stretch& stretch) const {
  const std::string_view name = nodes_[node].command.name();
  const auto as_recorded = [&](std::string_view because) {
    return text("{}: {}: as recorded: {}\n", node, name, because);
  };
  if (stretch.compiled == nullptr) return as_recorded(stretch.why_plain);
  const std::vector<Operation>& operations = stretch.compiled->plan().operations;
  std::string lines;
  for (const Operation& operation : operations_of(node, operations)) {
    if (operation.whole() != nullptr) return as_recorded(operation.whole()->because);
    if (operation.launch() == nullptr) continue;
    const std::string& step = operation.launch()->function().name;
    lines += text("{}: {}{}: {}\n", node, name, step == name ? "" : ", step " + step,
                  spell_launch(&operation - operations.data(), *stretch.compiled));
  }
  return lines.empty() ? as_recorded("it launches nothing") : lines;
}

std::string Report::explanation() const {
  std::string lines;
  for (const Stretch& stretch : stretches_) {
    for (std::size_t node = stretch.first; node < stretch.end; ++node) {
      lines += explain(node, stretch);
    }
  }
  return lines;
}

std::vector<Report::Joint> Report::joints() const {
  std::vector<Joint> all;
  for (const Stretch& stretch : stretches_) {
    if (stretch.compiled == nullptr) continue;
    const Plan& plan = stretch.compiled->plan();
    for (const Group& group : plan.groups) {
      const std::vector<std::size_t> members = group.members();
      if (members.size() == 1) continue;
      const char* passes = members.size() > group.stages.size() ? "fused and merged" : "merged";
      all.push_back({group.stages.size() > 1 ? passes : "fused", calls_of(members, plan)});
    }
  }
  return all;
}

}  // namespace kerndock::graph
