#include "bind/step_arguments.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "bind/arrangement.hpp"

namespace kerndock::bind {
namespace {

constexpr std::array<std::byte, schema::max_struct_bytes> zeros{};

bool is_flat(const Parameter& buffer) {
  return buffer.dimensions.size() <= 1 && !buffer.is_strided();
}

}  // namespace

void find_layouts(const Call& call, std::vector<Layout>& layouts) {
  for (const std::uint16_t index : call.signature->buffers) {
    const Parameter& buffer = call.signature->parameters[index];
    const bool is_wanted =
        buffer.role == Role::state || (!call.signature->steps.empty() && !is_flat(buffer));
    if (!is_wanted || call.bound[index].kind == Kind::null) continue;
    layouts.resize(call.bound.size());
    layouts[index] = call.layout_of(buffer);
  }
}

StepArguments::StepArguments(const schema::Step& step, const Signature& caller,
                             const KernelSchema& callee, std::uint32_t vintage) {
  sources_.reserve(step.operands.size());
  for (const schema::Step::Operand& operand : step.operands) add(operand, caller);
  name_by_position(callee, list_, vintage);
  for (std::size_t place = 0; place < list_.size(); ++place) {
    const auto* choice = std::get_if<schema::Step::Choice>(&step.operands[place].value);
    if (choice != nullptr) choose(place, choice->name, caller, callee);
  }
}

void StepArguments::choose(std::size_t place, const std::string& choice, const Signature& caller,
                           const KernelSchema& callee) {
  const std::string_view name = list_[place].name;
  const Meta& choices = callee.args[name]["choices"];
  const Meta& value = choices[choice];
  if (!value.has_value()) {
    std::vector<std::string> names = caller.bare_extents();
    for (const Parameter& parameter : caller.parameters) names.push_back(parameter.name);
    for (const auto& known : choices.members()) names.push_back(known.first);
    fail(Code::bad_manifest, "there is no parameter{} called '{:.80}'{}",
         choices.has_value() ? ", extent or choice" : " or extent", choice,
         did_you_mean(choice, names));
  }
  std::int64_t& bits = sources_[place].lanes[0];
  const bool is_real = value.number() && !value.integer();
  bits = is_real ? std::bit_cast<std::int64_t>(*value.number())
                 : value.integer().value_or(value.boolean() == true ? 1 : 0);
  list_[place] = Argument::scalar(is_real ? type_of<double> : type_of<std::int64_t>, &bits);
  list_[place].name = name;
}

void StepArguments::add(const schema::Step::Operand& operand, const Signature& caller) {
  Source& source = sources_.emplace_back();
  Argument argument = Argument::null();
  if (const auto* passed = std::get_if<schema::Step::Passed>(&operand.value)) {
    const Parameter& parameter = caller.parameters[passed->index];
    source = {&parameter, parameter.index, !is_flat(parameter)};
    if (!parameter.is_buffer()) {
      for (std::uint32_t word = 0; word * 8 < parameter.type.size; ++word) {
        inputs_.push_back({parameter.word + word});
      }
    } else if (parameter.is_passed()) {
      inputs_.push_back({parameter.index, true});
    }
    const void* value = zeros.data();
    if (!parameter.default_value.empty()) value = parameter.default_value.data();
    argument = parameter.is_buffer()
                   ? Argument::host(parameter.type, nullptr, 0, parameter.is_written())
                   : Argument::scalar(parameter.type, value);
  } else if (const auto* lanes = std::get_if<schema::Step::Lanes>(&operand.value)) {
    const auto count = static_cast<std::uint16_t>(lanes->size());
    std::memcpy(source.lanes.data(), lanes->data(), count * sizeof(double));
    argument =
        Argument::scalar({Element::f64, count, count * type_of<double>.size}, source.lanes.data());
  } else if (const auto* expression = std::get_if<Expression>(&operand.value)) {
    source.expression = expression;
    if (expression->inputs().empty()) source.lanes[0] = expression->evaluate(nullptr);
    argument = Argument::scalar(type_of<std::int64_t>, source.lanes.data());
  } else if (const auto* type = std::get_if<Type>(&operand.value)) {
    argument = Argument::type_choice({}, *type);
  }
  argument.name = operand.name;
  list_.push_back(argument);
}

bool StepArguments::is_known(std::size_t place) const {
  const Source& source = sources_[place];
  if (source.parameter != nullptr) return !source.parameter->default_value.empty();
  return source.expression == nullptr || source.expression->inputs().empty();
}

void StepArguments::measure(const Call& caller, std::span<const Layout> layouts) {
  for (std::size_t place = 0; place < list_.size(); ++place) {
    Source& source = sources_[place];
    if (source.expression != nullptr) {
      source.lanes[0] = caller.evaluate(*source.expression);
    } else if (source.parameter != nullptr && source.parameter->is_buffer()) {
      const Parameter& buffer = *source.parameter;
      const Bound& given = caller.bound[buffer.index];
      Argument& argument = list_[place];
      argument.kind = given.kind == Kind::absent ? Kind::host : given.kind;
      if (given.kind == Kind::null) continue;
      argument.count =
          source.is_shaped ? layouts[buffer.index].count() : given.bytes / buffer.type.size;
      argument.contiguous = !source.is_shaped || layouts[buffer.index].contiguous();
    }
  }
}

[[gnu::hot]] void StepArguments::take(const Call& caller, std::span<const Layout> layouts,
                                      int depth) {
  for (std::size_t place = 0; place < list_.size(); ++place) {
    Argument& argument = list_[place];
    const Source& source = sources_[place];
    if (!argument.is_buffer()) {
      argument.data = source.parameter != nullptr ? &caller.values[source.parameter->word]
                                                  : source.lanes.data();
      continue;
    }
    const Bound& given = caller.bound[source.index];
    argument.layout = source.is_shaped ? &layouts[source.index] : nullptr;
    argument.data = given.kind != Kind::absent
                        ? given.data
                        : stand_in_address(depth * schema::max_parameters + source.index);
  }
}

}  // namespace kerndock::bind
