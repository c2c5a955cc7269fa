#include "bind/check_steps.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "bind/binding.hpp"
#include "bind/step_arguments.hpp"
#include "manifest/callee_name.hpp"

namespace kerndock::bind {
namespace {

/// Follows one signature's buffers through its steps.
class Flow {
 public:
  explicit Flow(const Signature& caller) : caller_(caller) {
    for (const Parameter& parameter : caller.parameters) {
      const bool starts_unset = parameter.role == Role::out || parameter.role == Role::scratch;
      is_set_.push_back(!starts_unset || parameter.zeroed);
    }
  }

  void follow(const schema::Step& step, const KernelSchema& callee, std::uint32_t vintage) {
    const StepArguments arguments(step, caller_, callee, vintage);
    const Binding binding(callee, arguments.list(), {});
    const Call& call = binding.call();
    if (std::ranges::none_of(call.signature->variants, &Variant::declares_grid)) {
      call.refuse("its schema has no threads or grid, and a step can't give any");
    }
    for (const Parameter& scalar : call.signature->parameters) {
      const std::uint16_t place = binding.arrangement().place_of(scalar);
      if (scalar.allowed && place != Arrangement::nowhere && arguments.is_constant(place)) {
        check_is_allowed(scalar, call);
      }
    }
    check_sizes_are_not_settings(step, arguments, binding);
    check_buffers(arguments, binding);
    for (const Binding::Buffer& buffer : binding.buffers()) {
      is_set_[arguments.parameter_at(buffer.place)->index] = true;
    }
  }

  /// For a step of which nothing is known.
  void assume_it_writes(const schema::Step& step) {
    for (const schema::Step::Operand& operand : step.operands) {
      const auto* passed = std::get_if<schema::Step::Passed>(&operand.value);
      if (passed != nullptr) is_set_[passed->index] = true;
    }
  }

  [[nodiscard]] const Parameter* unwritten_output() const {
    for (const Parameter& parameter : caller_.parameters) {
      if (parameter.role == Role::out && !is_set_[parameter.index]) return &parameter;
    }
    return nullptr;
  }

 private:
  /// A kernel that gains as many defaults as it has inferable sizes reads an old step anew.
  void check_sizes_are_not_settings(const schema::Step& step, const StepArguments& arguments,
                                    const Binding& binding) const {
    std::vector<std::string> settings;
    std::vector<std::string> sizes;
    bool has_size = false;
    for (const Parameter& scalar : binding.call().signature->parameters) {
      const std::uint16_t place = binding.arrangement().place_of(scalar);
      if (place == Arrangement::nowhere) {
        if (scalar.inferable) sizes.push_back(scalar.name);
      } else if (!scalar.default_value.empty() && step.operands[place].name.empty()) {
        settings.push_back(scalar.name);
        has_size = has_size || arguments.is_size(place, caller_);
      }
    }
    if (!has_size || settings.size() != sizes.size()) return;
    binding.call().refuse("it may mean to give {}, or {}; pass those by name",
                          list_of(settings, "and"), list_of(sizes, "and"));
  }

  void check_buffers(const StepArguments& arguments, const Binding& binding) const {
    const Call& call = binding.call();
    std::map<std::uint16_t, const Parameter*> passed_for;
    for (const Binding::Buffer& buffer : binding.buffers()) {
      const Parameter& passed =
          *(passed_for[buffer.parameter] = arguments.parameter_at(buffer.place));
      if (call.signature->parameters[buffer.parameter].role == Role::out || is_set_[passed.index])
        continue;
      call.refuse("it reads {}, which no step before it writes, and which isn't zeroed",
                  passed.name);
    }
    for (const auto& [written, other] : call.signature->exclusive) {
      const Parameter* passed = passed_for[written];
      if (call.kernel->in_place || passed == nullptr || passed != passed_for[other]) continue;
      call.refuse("{} is both {} and {}, but the kernel is not in_place", passed->name,
                  call.signature->parameters[written].name, call.signature->parameters[other].name);
    }
  }

  const Signature& caller_;
  std::vector<bool> is_set_;  ///< By parameter.
};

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
    Flow flow(caller);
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
