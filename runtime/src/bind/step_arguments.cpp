#include "bind/step_arguments.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "bind/arrangement.hpp"

namespace kerndock::bind {
namespace {

constexpr std::array<std::byte, schema::max_struct_bytes> zeros{};

}  // namespace

StepArguments::StepArguments(const schema::Step& step, const Signature& caller,
                             const KernelSchema& callee, std::uint32_t vintage) {
  sources_.reserve(step.operands.size());
  for (const schema::Step::Operand& operand : step.operands) add(operand, caller);
  name_by_position(callee, list_, vintage);
}

void StepArguments::add(const schema::Step::Operand& operand, const Signature& caller) {
  Source& source = sources_.emplace_back();
  Argument argument = Argument::null();
  if (const auto* passed = std::get_if<schema::Step::Passed>(&operand.value)) {
    const Parameter& parameter = caller.parameters[passed->index];
    source.parameter = &parameter;
    argument = parameter.is_buffer()
                   ? Argument::host(parameter.type, nullptr, 0, parameter.is_written())
                   : Argument::scalar(parameter.type, zeros.data());
  } else if (const auto* real = std::get_if<double>(&operand.value)) {
    source.number = std::bit_cast<std::int64_t>(*real);
    argument = Argument::scalar(type_of<double>, &source.number);
  } else if (const auto* expression = std::get_if<Expression>(&operand.value)) {
    source.expression = expression;
    if (expression->inputs().empty()) source.number = expression->evaluate(nullptr);
    argument = Argument::scalar(type_of<std::int64_t>, &source.number);
  } else if (const auto* type = std::get_if<Type>(&operand.value)) {
    argument = Argument::type_choice({}, *type);
  }
  argument.name = operand.name;
  list_.push_back(argument);
}

bool StepArguments::is_constant(std::size_t place) const {
  const Source& source = sources_[place];
  return source.parameter == nullptr &&
         (source.expression == nullptr || source.expression->inputs().empty());
}

bool StepArguments::is_size(std::size_t place, const Signature& caller) const {
  const Source& source = sources_[place];
  if (source.expression == nullptr)
    return source.parameter != nullptr && source.parameter->inferable;
  return std::ranges::any_of(source.expression->inputs(),
                             [&](Slot slot) { return caller.is_inferable(slot); });
}

void StepArguments::measure(const Call& caller) {
  for (std::size_t place = 0; place < list_.size(); ++place) {
    Source& source = sources_[place];
    if (source.expression != nullptr) {
      source.number = caller.evaluate(*source.expression);
    } else if (source.parameter != nullptr && source.parameter->is_buffer()) {
      const Kind given = caller.bound[source.parameter->index].kind;
      Argument& argument = list_[place];
      argument.kind = given == Kind::absent ? Kind::host : given;
      if (given == Kind::null) continue;
      source.layout = caller.layout_of(*source.parameter);
      argument.count = source.layout.count();
      argument.contiguous = source.layout.contiguous();
    }
  }
}

}  // namespace kerndock::bind
