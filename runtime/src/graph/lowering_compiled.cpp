// A lowering's dealings with the graph compiler: what it asks, and its use of the answer.

#include <algorithm>
#include <numeric>
#include <set>

#include "graph/lowering.hpp"

namespace kerndock::graph {

/// A node's operations follow each other, and one that has none passes on what it waited for.
Plan Lowering::blank_plan(const Part& part) {
  Plan plan;
  std::vector<std::set<std::size_t>> ends;
  for (const std::vector<std::size_t>& earlier : dependencies_within(part)) {
    std::set<std::size_t> awaited;
    for (const std::size_t step : earlier) awaited.insert(ends[step].begin(), ends[step].end());
    const std::size_t node = part.first + ends.size();
    record(node, nodes_[node].command, belongings_, pool_, plan.operations);
    while (plan.dependencies.size() < plan.operations.size()) {
      plan.dependencies.emplace_back(awaited.begin(), awaited.end());
      awaited = {plan.dependencies.size() - 1};
    }
    ends.push_back(std::move(awaited));
  }
  return plan;
}

std::shared_ptr<Job> Lowering::make_job() {
  if (optimization_.is_planned_for(changes_)) return nullptr;
  auto job = std::make_shared<Job>(pool_.device(), splits_, changes_);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (parts_[i].is_graph) job->plans[i] = blank_plan(parts_[i]);
  }
  for (const Node& node : nodes_) job->plugins.insert({node.plugin, node.linkage});
  return job->plans.empty() ? nullptr : job;
}

void Lowering::give_up(std::string_view cause) {
  for (Part& part : parts_) {
    if (!part.compiled) continue;
    part.graph.reset();
    part.compiled.reset();
  }
  optimization_.give_up(cause);
}

void Lowering::finish(Job& job) {
  if (job.of_split != splits_) return;
  if (!job.failure.empty()) return give_up(job.failure);
  optimization_.note_planned(job);
  for (auto& [index, plan] : job.plans) {
    Part& part = parts_[index];
    part.graph.reset();
    part.compiled.emplace(std::move(plan));
    part.has_only_new_values = false;
    part.stale.resize(part.end - part.first);
    std::iota(part.stale.begin(), part.stale.end(), part.first);
  }
  refresh_those_without_state();
}

/// Returns false if its plan is lost.
bool Lowering::follow_changes(Part& part) {
  const auto record_node = [&](std::size_t node, std::vector<Operation>& operations) {
    record(node, nodes_[node].command, belongings_, pool_, operations);
  };
  const std::string broken = part.compiled.value().follow(part.stale, std::cref(record_node));
  if (broken.empty()) {
    if (part.wants_plan()) optimization_.plan_again();
    return true;
  }
  part.graph.reset();
  part.compiled.reset();
  optimization_.start_over(broken);
  return false;
}

/// If it returns false the part is plain again, and `graph` is null.
bool Lowering::refresh_compiled(Part& part, std::unique_ptr<backend::DeviceGraph>& graph) {
  const auto emit = [&](std::size_t node, backend::Sink& sink) {
    belongings_.emit(node, nodes_[node].command, pool_, sink);
  };
  try {
    if (part.has_only_new_values) part.compiled.value().follow_values(part.stale, std::cref(emit));
    if (part.has_only_new_values || follow_changes(part)) {
      part.compiled.value().refresh(graph, pool_.device(), std::cref(emit));
      return true;
    }
  } catch (const Error& error) {
    give_up(error.what());
  }
  graph.reset();
  return false;
}

Report Lowering::report(const GetExecutor& executor) {
  const auto is_compiled = [](const Part& part) { return part.compiled.has_value(); };
  if (optimization_.has_finished() || std::ranges::any_of(parts_, is_compiled)) prepare(executor);
  Report report(nodes_);
  for (Part& part : parts_) {
    if (part.compiled && follow_changes(part)) {
      report.add({part.first, part.end, &*part.compiled});
    } else if (part.is_graph || !pool_.device().info().can.has_graphs) {
      report.add({part.first, part.end, nullptr, optimization_.why_plain()});
    } else {
      report.add({part.first, part.end, nullptr, "the host or a worker has a part in it"});
    }
  }
  return report;
}

}  // namespace kerndock::graph
