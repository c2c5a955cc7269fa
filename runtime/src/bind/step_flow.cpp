#include "bind/step_flow.hpp"

#include <algorithm>

#include "bind/binding.hpp"
#include "bind/step_arguments.hpp"

namespace kerndock::bind {
namespace {

/// Whether it is written as a fraction is: `1 / n`, or `1 / 2`.
bool is_fraction(std::string_view source) {
  const std::vector<std::string_view> parts = split(source, '/');
  const std::optional<std::int64_t> above = parse_integer(trim(parts.front()));
  if (parts.size() < 2 || !above) return false;
  const std::optional<std::int64_t> below = parse_integer(trim(parts[1]));
  return !below || *below < 1 || *above % *below != 0;
}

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
    if (own.allowed && arguments_.is_known(place_of(own))) check_is_allowed(own, call());
    const auto* formula = std::get_if<Expression>(&step_.operands[place_of(own)].value);
    if (formula != nullptr && !schema::is_integer(own.type) && is_fraction(formula->source())) {
      call().refuse("{} is {}, but {} divides integers, and would lose its fraction", own.name,
                    to_string(own.type), formula->source());
    }
    const Parameter* passed = passed_for(own);
    const std::string_view word = passed != nullptr    ? std::string_view(passed->name)
                                  : formula != nullptr ? std::string_view(formula->source())
                                                       : "";
    if (!word.empty() && !is_digit(word.front()) &&
        call().kernel->args[own.name]["choices"][word].has_value() && word != "true" &&
        word != "false") {
      call().refuse(
          "{} is both a choice of {} and a name of the caller's; pass the choice's number, or "
          "rename it",
          word, own.name);
    }
    if (!word.empty()) check_is_not_meant_as_size(own, word);
  }

  /// Leading dimensions fold, which would make a colour image's channels its columns.
  void check_channels_stay_apart(const Parameter& own) const {
    const Parameter* passed = passed_for(own);
    if (passed == nullptr || own.type != passed->type || own.dimensions.size() != 2 ||
        passed->dimensions.size() != 3) {
      return;
    }
    const Expression& columns = own.dimensions.back().extent;
    const std::string& channels = passed->dimensions.back().extent.source();
    const bool looks_like_colour = channels == "3" || channels == "4" ||
                                   passed->dimensions[1].extent.source() == columns.source();
    // As the inner size of a product of matrices is.
    const auto is_its_rows = [&](const Parameter& other) {
      return !other.dimensions.empty() &&
             other.dimensions.front().extent.source() == columns.source() && other.role == Role::in;
    };
    if (!looks_like_colour || !call().signature->is_inferable(columns.lone_name()) ||
        call().origins[columns.lone_name()] != origin::unknown ||
        std::ranges::any_of(parameters(), is_its_rows)) {
      return;
    }
    call().refuse(
        "it would take the channels of '{}' for the columns of '{}'; if that is meant, add {}={}",
        passed->spelling, own.spelling, columns.source(), channels);
  }

  /// A kernel that gains as many defaults as it has inferable sizes reads an old step anew.
  void check_is_not_meant_as_size(const Parameter& own, std::string_view word) const {
    if (own.default_value.empty() || !step_.operands[place_of(own)].name.empty()) return;
    const Parameter* namesake = call().signature->find(word);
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
