#pragma once

// Making a plan: choosing its groups, rewriting their kernels, and choosing again without those
// that turn out no better.

#include <map>
#include <tuple>
#include <vector>

#include "graph/compiler/kernel_code.hpp"
#include "graph/compiler/plan.hpp"

namespace kerndock::graph {

class PlanMaker {
 public:
  PlanMaker(backend::Device& device, CodeStore& store)
      : device_(device), store_(store), codes_(device.info()) {}

  /// `plan` has only its operations and their dependencies.
  void complete(Plan& plan);

 private:
  /// All that a group's kernel is made from: each stage's kernels and layout, the block, and
  /// whether it overlaps.
  using Recipe =
      std::tuple<std::vector<std::pair<std::vector<const registry::Callable*>, ptx::RunLayout>>,
                 schema::Geometry::Axes, bool>;

  void give_kernel(Group& group, std::span<const Operation> operations);
  Group rewrite(Group group, const Recipe& recipe);

  backend::Device& device_;
  CodeStore& store_;
  KernelCodes codes_;
  std::map<Recipe, Group> made_;
};

}  // namespace kerndock::graph
