#include "bind/step_flow.hpp"

#include <algorithm>

#include "bind/binding.hpp"
#include "bind/step_arguments.hpp"

namespace kerndock::bind {
namespace {

/// A step, as far as the form of its call goes.
class BoundStep {
 public:
  BoundStep(const schema::Step& step, const Signature& caller, const KernelSchema& callee,
            std::uint32_t vintage)
      : step_(step),
        arguments_(step, caller, callee, vintage),
        binding_(callee, arguments_.list(), {}) {}

  [[nodiscard]] const Call& call() const { return binding_.call(); }
  [[nodiscard]] const std::vector<Parameter>& parameters() const {
    return call().signature->parameters;
  }
  /// The caller's parameter that it passes for one of the callee's, or null.
  [[nodiscard]] const Parameter* passed_for(const Parameter& own) const {
    return is_given(own) ? arguments_.parameter_at(place_of(own)) : nullptr;
  }

  void check() const {
    if (std::ranges::none_of(call().signature->variants, &Variant::declares_grid)) {
      call().refuse("its schema has no threads or grid, and a step can't give any");
    }
    for (const Parameter& own : parameters()) {
      if (!is_given(own)) continue;
      own.is_buffer() ? check_channels_stay_apart(own) : check_scalar(own);
    }
    check_is_not_passed_twice();
  }

 private:
  [[nodiscard]] std::uint16_t place_of(const Parameter& own) const {
    return binding_.arrangement().place_of(own);
  }
  [[nodiscard]] bool is_given(const Parameter& own) const {
    return place_of(own) != Arrangement::nowhere;
  }

  void check_scalar(const Parameter& own) const {
    check_is_not_meant_as_size(own);
    if (own.allowed && arguments_.is_known(place_of(own))) check_is_allowed(own, call());
    const auto* formula = std::get_if<Expression>(&step_.operands[place_of(own)].value);
    if (formula != nullptr && formula->inputs().empty() && !schema::is_integer(own.type) &&
        formula->source().find('/') != std::string::npos) {
      call().refuse("{} is {}, but {} divides integers, and would lose its fraction", own.name,
                    to_string(own.type), formula->source());
    }
  }

  /// Leading dimensions fold, which would make a colour image's channels its columns.
  void check_channels_stay_apart(const Parameter& own) const {
    const Parameter* passed = passed_for(own);
    if (passed == nullptr || own.type != passed->type || own.dimensions.size() != 2 ||
        passed->dimensions.size() != 3) {
      return;
    }
    const std::string& channels = passed->dimensions.back().extent.source();
    const Slot columns = own.dimensions.back().extent.lone_name();
    if ((channels != "3" && channels != "4") || !call().signature->is_inferable(columns) ||
        call().origins[columns] != origin::unknown) {
      return;
    }
    call().refuse(
        "it would take the {0} channels of '{1}' for the columns of '{2}'; if that is meant, add "
        "{3}={0}",
        channels, passed->spelling, own.spelling, call().signature->scope.name(columns));
  }

  /// A kernel that gains as many defaults as it has inferable sizes reads an old step anew.
  void check_is_not_meant_as_size(const Parameter& own) const {
    const schema::Step::Operand& operand = step_.operands[place_of(own)];
    if (own.default_value.empty() || !operand.name.empty()) return;
    const auto* formula = std::get_if<Expression>(&operand.value);
    const Parameter* passed = passed_for(own);
    if (formula == nullptr && passed == nullptr) return;
    const Parameter* namesake =
        call().signature->find(passed != nullptr ? passed->name : formula->source());
    if (namesake == nullptr || !namesake->inferable || is_given(*namesake)) return;
    call().refuse("{0} would be taken for {1}; write {1}={0} or {0}={0}", namesake->name, own.name);
  }

  void check_is_not_passed_twice() const {
    if (call().kernel->in_place) return;
    for (const auto& [written, other] : call().signature->exclusive) {
      const Parameter* passed = passed_for(parameters()[written]);
      if (passed == nullptr || passed != passed_for(parameters()[other])) continue;
      call().refuse("{} is both {} and {}, but the kernel is not in_place", passed->name,
                    parameters()[written].name, parameters()[other].name);
    }
  }

  const schema::Step& step_;
  StepArguments arguments_;
  Binding binding_;
};

}  // namespace

StepFlow::StepFlow(const Signature& caller) : caller_(caller) {
  for (const Parameter& parameter : caller.parameters) {
    const bool starts_unset = parameter.role == Role::out || parameter.role == Role::scratch;
    is_set_.push_back(!starts_unset || parameter.zeroed);
  }
}

void StepFlow::follow(const schema::Step& step, const KernelSchema& callee, std::uint32_t vintage) {
  const BoundStep bound(step, caller_, callee, vintage);
  bound.check();
  for (const Parameter& own : bound.parameters()) {
    const Parameter* passed = bound.passed_for(own);
    if (passed == nullptr || own.role == Role::out || is_set_[passed->index]) continue;
    bound.call().refuse("it reads {}, which no step before it writes, and which isn't zeroed",
                        passed->name);
  }
  assume_it_writes(step);
}

void StepFlow::assume_it_writes(const schema::Step& step) {
  for (const schema::Step::Operand& operand : step.operands) {
    const auto* passed = std::get_if<schema::Step::Passed>(&operand.value);
    if (passed != nullptr) is_set_[passed->index] = true;
  }
}

const Parameter* StepFlow::unwritten_output() const {
  for (const Parameter& parameter : caller_.parameters) {
    if (parameter.role == Role::out && !is_set_[parameter.index]) return &parameter;
  }
  return nullptr;
}

}  // namespace kerndock::bind
