#include "graph/compiler/planner.hpp"

#include <algorithm>
#include <deque>

#include "graph/compiler/grouping.hpp"
#include "graph/compiler/rules.hpp"
#include "ptx/rewrite/merge.hpp"
#include "ptx/rewrite/overlap.hpp"

namespace kerndock::graph {
namespace {

/// The maths library's rare paths have such an array, which one assembler keeps in registers and
/// another doesn't.
constexpr std::size_t small_array_bytes = 32;
/// For more, the driver sets memory aside for every thread that the device could run.
constexpr std::size_t usual_stack_bytes = 1024;

/// Why the assembler's code would be slower than the launches that it stands for, if it would.
std::string why_no_better(const backend::Function& made, const Launches& launches,
                          KernelCodes& codes, int sms) {
  const schema::Geometry geometry = launches.geometry();
  if (std::string misfit = why_not_launched(made, geometry); !misfit.empty()) return misfit;
  const auto threads = static_cast<int>(geometry.threads_per_block());
  const int resident = made.resident_blocks(threads, geometry.shared);
  const bool all_fit = geometry.blocks() <= std::int64_t{resident} * sms;
  std::size_t local_bytes = 0;
  std::size_t most_local = usual_stack_bytes;
  int least_resident = INT32_MAX;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const backend::Function& own = *launches[i].callable->function;
    const bool has_arrays = codes.of(*launches[i].callable).traits.has_local_arrays;
    local_bytes += std::max(own.local_bytes(), has_arrays ? small_array_bytes : 0);
    most_local = std::max(most_local, own.local_bytes());
    if (all_fit) continue;
    least_resident =
        std::min(least_resident, own.resident_blocks(threads, launches[i].geometry.shared));
  }
  if (made.local_bytes() > std::min(local_bytes, most_local)) {
    return "rewritten, it would spill registers";
  }
  const int allowance = launches.size() > 1 ? 2 : 1;  // Joined launches make up for some.
  if (!all_fit && allowance * resident < least_resident) {
    return text("rewritten, only {} of its blocks would fit on a multiprocessor, and not {}",
                resident, least_resident);
  }
  return "";
}

/// The last pass that was applied is the one to go without.
std::string Remarks::*pass_to_blame(const Group& group) {
  if (group.stages.size() > 1) return &Remarks::merge;
  return group.stages.front().is_fused() ? &Remarks::fuse : &Remarks::overlap;
}

}  // namespace

void PlanMaker::complete(Plan& plan) {
  const Dependencies dependencies = std::move(plan.dependencies);
  std::vector<Remarks> vetoes(plan.operations.size());
  for (bool has_new_veto = true; std::exchange(has_new_veto, false);) {
    choose_groups(plan, dependencies, vetoes, codes_, device_);
    for (Group& group : plan.groups) {
      const std::vector<std::size_t> members = group.members();
      if (members.size() == 1 && !group.overlaps) continue;
      give_kernel(group, plan.operations);
      const std::string veto = why_no_better(*group.kernel->function, {plan.operations, members},
                                             codes_, device_.info().sms);
      if (veto.empty()) continue;
      for (const std::size_t member : members) vetoes[member].*pass_to_blame(group) = veto;
      has_new_veto = true;
    }
  }
}

void PlanMaker::give_kernel(Group& group, std::span<const Operation> operations) {
  Recipe recipe;
  auto& [stages, block, overlaps] = recipe;
  for (Stage& stage : group.stages) {
    const Launches launches{operations, stage.members};
    if (stage.is_fused()) stage.layout = run_layout_of(launches);
    auto& [kernels, layout] = stages.emplace_back();
    for (std::size_t i = 0; i < launches.size(); ++i) kernels.push_back(launches[i].callable);
    layout = stage.layout;
    block = launches[0].geometry.block;
  }
  overlaps = group.overlaps;
  if (!made_.contains(recipe)) made_.emplace(recipe, rewrite(group, recipe));
  const Group& made = made_.at(recipe);
  group.kernel = made.kernel;
  for (std::size_t i = 0; i < group.stages.size(); ++i) {
    group.stages[i].sources = made.stages[i].sources;
    group.stages[i].is_held = made.stages[i].is_held;
  }
}

Group PlanMaker::rewrite(Group group, const Recipe& recipe) {
  const auto& [stages, block, overlaps] = recipe;
  std::vector<std::string> names;
  std::deque<ptx::Excerpt> fused;
  std::vector<const ptx::Excerpt*> bodies;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    std::vector<const ptx::Excerpt*> calls;
    for (const registry::Callable* kernel : stages[i].first) {
      calls.push_back(&codes_.of(*kernel).excerpt);
      const std::string& name = kernel->function->name;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    Stage& stage = group.stages[i];
    if (!stage.is_fused()) {
      bodies.push_back(calls.front());
      continue;
    }
    ptx::Fused made = ptx::fuse(calls, stage.layout, block[0]);
    stage.sources = std::move(made.sources);
    stage.is_held = std::move(made.is_held);
    bodies.push_back(&fused.emplace_back(std::move(made.code)));
  }
  ptx::Excerpt code = bodies.size() > 1 ? ptx::merge(bodies, block) : *bodies.front();
  if (overlaps) code = ptx::overlap(std::move(code));

  const std::size_t calls = group.members().size();
  const std::string name =
      calls > 1 ? text("{} ({} calls in one launch)", join(names, " + "), calls) : names.front();
  group.kernel = store_.load(code, name, overlaps, device_);
  return group;
}

}  // namespace kerndock::graph
