#include "bind/check_steps.hpp"

#include <algorithm>
#include <optional>

#include "bind/step_flow.hpp"
#include "manifest/callee_name.hpp"

namespace kerndock::bind {
namespace {

class StepsCheck {
 public:
  StepsCheck(const manifest::Manifest& manifest, const FindCallee& find, std::uint32_t vintage)
      : manifest_(manifest), find_(find), vintage_(vintage), known_(manifest.kernels.size()) {}

  Expansion expand(const KernelSchema& kernel) {
    std::optional<Expansion>& known = known_[&kernel - manifest_.kernels.data()];
    if (known) return *known;
    if (!kernel.has_steps()) return {.has_state = kernel.has_state()};
    path_.push_back(&kernel);
    Expansion all{1, 0, kernel.has_state()};
    std::vector<const KernelSchema*> callees;
    for (const schema::Step& step : kernel.signatures.front().steps) {
      const StepCallee callee = for_step(step, [&] { return find_(step.callee); });
      const Expansion one =
          is_own(callee.kernel) ? descend(*callee.kernel, step) : callee.expansion;
      all = {std::max(all.depth, one.depth + 1), all.calls + one.calls,
             all.has_state || one.has_state};
      for_step(step, [&] { check_size(all); });
      callees.push_back(callee.kernel);
    }
    for (const Signature& signature : kernel.signatures) check_flow(signature, callees);
    path_.pop_back();
    return known.emplace(all);
  }

 private:
  [[nodiscard]] bool is_own(const KernelSchema* kernel) const {
    return kernel != nullptr && manifest_.find(kernel->name) == kernel;
  }

  [[noreturn]] void refuse_at(int line, std::string_view complaint) const {
    fail(Code::bad_manifest, "{}:{}: {}: {}", manifest_.origin, line, path_.back()->name,
         complaint);
  }

  template <class Action>
  auto for_step(const schema::Step& step, const Action& action) const -> decltype(action()) {
    try {
      return action();
    } catch (const Error& error) {
      refuse_at(step.line, text("in the step '{:.80}', {}", step.spelling, error.what()));
    }
  }

  static void check_size(const Expansion& size) {
    if (size.depth > schema::max_step_depth) {
      fail(Code::bad_manifest, "steps are nested more than {} deep", schema::max_step_depth);
    }
    if (size.calls > schema::max_step_calls) {
      fail(Code::bad_manifest, "the steps come to more than {} calls", schema::max_step_calls);
    }
  }

  Expansion descend(const KernelSchema& callee, const schema::Step& step) {
    for_step(step, [&] {
      std::vector<std::string> circle;
      for (auto at = std::ranges::find(path_, &callee); at != path_.end(); ++at) {
        circle.push_back((*at)->name);
      }
      if (!circle.empty()) {
        fail(Code::bad_manifest, "the steps are circular: {} calls {}", join(circle, " calls "),
             callee.name);
      }
      check_size({static_cast<int>(path_.size()), 0});
    });
    return expand(callee);
  }

  void check_flow(const Signature& caller, std::span<const KernelSchema* const> callees) const {
    StepFlow flow(caller);
    for (std::size_t i = 0; i < callees.size(); ++i) {
      const schema::Step& step = caller.steps[i];
      if (callees[i] == nullptr) {
        flow.assume_it_writes(step);
      } else {
        for_step(step, [&] { flow.follow(step, *callees[i], vintage_); });
      }
    }
    if (const Parameter* output = flow.unwritten_output()) {
      refuse_at(output->line, text("none of its steps writes {}", output->name));
    }
  }

  const manifest::Manifest& manifest_;
  const FindCallee& find_;
  std::uint32_t vintage_;
  std::vector<std::optional<Expansion>> known_;  ///< By kernel.
  std::vector<const KernelSchema*> path_;
};

}  // namespace

std::vector<Expansion> check_steps(const manifest::Manifest& manifest, const FindCallee& find,
                                   std::uint32_t vintage) {
  StepsCheck check(manifest, find, vintage);
  std::vector<Expansion> expansions;
  for (const KernelSchema& kernel : manifest.kernels) expansions.push_back(check.expand(kernel));
  return expansions;
}

void check_own_steps(const manifest::Manifest& manifest) {
  check_steps(manifest, [&](std::string_view name) {
    const manifest::CalleeName callee = manifest::read_callee_name(name, manifest);
    if (callee.plugin != manifest.name) return StepCallee{};
    return StepCallee{&manifest::find_callee(callee, manifest, manifest)};
  });
}

}  // namespace kerndock::bind
