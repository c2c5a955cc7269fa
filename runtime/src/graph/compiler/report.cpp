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

void Report::add_line(std::size_t node, std::string_view step, std::string_view words) {
  const std::string_view name = nodes_[node].command.name();
  explanation += text("{}: {}{}: {}\n", node, name,
                      step.empty() || step == name ? "" : text(", step {}", step), words);
}

void Report::add_plain(std::size_t first, std::size_t end, const std::string& because) {
  for (std::size_t node = first; node < end; ++node) {
    launches += launches_of(nodes_[node].command);
    add_line(node, "", "as recorded: " + because);
  }
}

void Report::add_compiled(std::size_t first, std::size_t end, const CompiledPart& part) {
  const Plan& plan = part.plan();
  for (std::size_t node = first; node < end; ++node) {
    const auto own = operations_of(node, plan.operations);
    const WholeCall* whole = own.empty() ? nullptr : std::get_if<WholeCall>(&own.front().work);
    if (whole != nullptr || launches_of(nodes_[node].command) == 0) {
      add_plain(node, node + 1,
                std::string(whole != nullptr ? whole->because : "it launches nothing"));
      continue;
    }
    for (const Operation& operation : own) {
      if (operation.launch() == nullptr) continue;
      add_line(node, operation.launch()->function().name,
               spell_launch(&operation - plan.operations.data(), part));
    }
  }
  for (const Group& group : plan.groups) {
    const std::vector<std::size_t> members = group.members();
    if (plan.operations[members.front()].launch() != nullptr) ++launches;
    if (members.size() == 1) continue;
    const bool is_fused = members.size() > group.stages.size();
    const char* passes = is_fused ? "fused and merged" : "merged";
    joints.push_back({group.stages.size() > 1 ? passes : "fused", calls_of(members, plan)});
  }
}

}  // namespace kerndock::graph
