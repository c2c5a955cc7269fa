#include "tools/command_line_call.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/fail.hpp"
#include "tools/arrays/array_file.hpp"

namespace kerndock::tools {
namespace {

constexpr std::string_view zeros_prefix = "zeros:";

/// `shape`, with one more dimension where `type` has several lanes or bytes.
Shape with_lanes(const Shape& shape, Type type) {
  std::vector<std::int64_t> extents(shape.begin(), shape.end());
  const std::int64_t lanes = type.size / lane_type(type).size;
  if (lanes > 1) extents.push_back(lanes);
  return Shape(extents);
}

bool is_buffer(const ParameterInfo& parameter) {
  return parameter.role != Role::scalar && parameter.role != Role::computed;
}

bool is_output(const ParameterInfo& parameter) {
  return parameter.role == Role::out || parameter.role == Role::inout;
}

/// Null unless callers may pass a parameter of that name.
const ParameterInfo* passed_parameter(const KernelInfo& kernel, std::string_view name) {
  for (const ParameterInfo& parameter : kernel.parameters) {
    if (is_passed(parameter.role) && parameter.name == name) return &parameter;
  }
  return nullptr;
}

bool names_a_type(const KernelInfo& kernel, std::string_view name) {
  const auto& types = kernel.overloads.front().types;
  return std::any_of(types.begin(), types.end(),
                     [&](const auto& type) { return type.first == name; });
}

/// Stands in for a file's values, if its format chooses among the parameter's types.
std::optional<Argument> stand_in_for(const InputFiles& files, const fs::path& file,
                                     const ParameterInfo& parameter) {
  const std::optional<Type> type = type_for_file(files, file, parameter.types);
  if (!type) return std::nullopt;
  return Argument{.kind = is_buffer(parameter) ? Argument::Kind::host : Argument::Kind::scalar,
                  .type = *type,
                  .name = parameter.name};
}

Array read_value(const std::string& value, const Wanted& wanted, const InputFiles& files,
                 Pictures& pictures) {
  const Type type = wanted.type;
  if (value.starts_with(zeros_prefix)) {
    return Array::zeros(lane_type(type),
                        with_lanes(parse_shape(value.substr(zeros_prefix.size())), type));
  }
  if (value.starts_with('@')) return read_array_file(files, value.substr(1), wanted, pictures);
  try {
    return parse_values(value, lane_type(type));
  } catch (const Error&) {
    if (!looks_like_a_file(value)) throw;
    fail(Code::bad_argument, "'{0}' is not a number; for a file, write @{0}", value);
  }
}

/// The number that `word` names among a parameter's choices. A name comes before a number that is
/// spelled the same.
std::optional<std::string> number_chosen(const ParameterInfo& parameter, const std::string& word) {
  const Meta& chosen = parameter.choices[word];
  if (const auto flag = chosen.boolean()) return *flag ? "1" : "0";
  if (const auto integer = chosen.integer()) return std::to_string(*integer);
  if (const auto real = chosen.number()) return text("{}", *real);
  if (!parameter.choices.has_value() || word.starts_with('@') || parse_number(trim(word))) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  for (const auto& choice : parameter.choices.members()) names.push_back(choice.first);
  fail(Code::bad_argument, "'{:.80}' is not among its choices, which are {}", word,
       list_of(names, "and"));
}

}  // namespace

Array read_array(const std::string& value, const Wanted& wanted, const InputFiles& files) {
  Pictures pictures;
  return read_value(value, wanted, files, pictures);
}

CommandLineCall::CommandLineCall(KernelInfo kernel, std::span<const Assignment> assignments,
                                 const ChooseOverload& choose, bool gives_grid,
                                 PictureOptions pictures, InputFiles files)
    : kernel_(std::move(kernel)),
      is_overridden_(gives_grid && kernel_.overridable),
      pictures_(pictures),
      files_(std::move(files)) {
  choose_types(assignments, choose);
  for (const Assignment& assignment : assignments) {
    if (names_a_type(kernel_, assignment.name)) continue;
    with_context(text("{}: {}", kernel_.name, assignment.name), [&] { take(assignment); });
  }
}

/// Typed numbers have no type of their own, so the runtime chooses from `T=f64` and the files. Only
/// the first file counts for each of the kernel's types: the later ones are converted.
void CommandLineCall::choose_types(std::span<const Assignment> assignments,
                                   const ChooseOverload& choose) {
  std::vector<Argument> evidence;
  std::set<std::string_view> settled;
  for (const Assignment& assignment : assignments) {
    if (!names_a_type(kernel_, assignment.name)) continue;
    const Type type = with_context(text("{}: {}", kernel_.name, assignment.name),
                                   [&] { return type_named(assignment.value); });
    const bool is_repeat = std::any_of(evidence.begin(), evidence.end(), [&](const Argument& some) {
      return some.name == assignment.name && some.type == type;
    });
    if (!is_repeat) evidence.push_back(Argument::type_choice(assignment.name, type));
    settled.insert(assignment.name);
  }
  for (const auto& [name, value] : assignments) {
    const ParameterInfo* parameter = passed_parameter(kernel_, name);
    if (parameter == nullptr || has_no_old_contents(*parameter) || !value.starts_with('@') ||
        parameter->type_name.empty() || settled.contains(parameter->type_name)) {
      continue;
    }
    if (const std::optional<Argument> file = stand_in_for(files_, value.substr(1), *parameter)) {
      evidence.push_back(*file);
      settled.insert(parameter->type_name);
    }
  }
  overload_ = choose(evidence);
  for (const auto& [name, type] : kernel_.overloads[overload_].types) {
    arguments_.push_back(Argument::type_choice(name, type));
  }
}

/// Under the caller's own geometry, an `out` keeps what isn't written, as an `inout` does.
bool CommandLineCall::has_no_old_contents(const ParameterInfo& parameter) const {
  return parameter.role == Role::out && !is_overridden_;
}

bool CommandLineCall::has_argument(std::string_view name) const {
  return std::any_of(arguments_.begin(), arguments_.end(),
                     [&](const Argument& argument) { return argument.name == name; });
}

void CommandLineCall::take(const Assignment& assignment) {
  const auto& [name, value] = assignment;
  const ParameterInfo* parameter = passed_parameter(kernel_, name);
  if (parameter == nullptr) {
    // The runtime says what is wrong with a name that is not an extent's, whatever its value.
    const bool is_extent = std::count(kernel_.extents.begin(), kernel_.extents.end(), name) != 0;
    return add({name, parse_values(is_extent ? value : "0", type_of<std::int64_t>)}, false);
  }
  const bool is_destination =
      value.starts_with('@') &&
      (has_no_old_contents(*parameter) || (is_output(*parameter) && has_argument(name)));
  if (is_destination) {
    add_destination(name, value.substr(1));
  } else if (const std::optional<std::string> number = number_chosen(*parameter, value)) {
    add({name, parse_values(*number, parameter->types[overload_])}, false);
  } else if (value == "null") {
    if (!parameter->optional) {
      fail(Code::bad_argument, "it is null, but is not optional ({})", parameter->spelling);
    }
    arguments_.push_back({.kind = Argument::Kind::null, .name = name});
  } else {
    const Wanted wanted = wanted_for(*parameter, value.starts_with('@') ? value.substr(1) : value);
    add({name, read_value(value, wanted, files_, pictures_)}, is_buffer(*parameter));
  }
}

Wanted CommandLineCall::wanted_for(const ParameterInfo& parameter, const std::string& file) {
  const auto warn = [this, file](const std::string& doubt) {
    warnings_.push_back(file + ": " + doubt);
  };
  return {parameter.types[overload_], parameter.extents.size(), warn, parameter.extents};
}

void CommandLineCall::add_destination(const std::string& name, const fs::path& file) {
  check_destination(file);
  for (const auto& [other, its_file] : destinations_) {
    if (other == name) fail(Code::bad_argument, "it already goes to {}", its_file);
    if (fs::weakly_canonical(fs::absolute(its_file)) == fs::weakly_canonical(fs::absolute(file))) {
      fail(Code::bad_argument, "{} already goes to {}", other, its_file);
    }
  }
  destinations_.push_back({name, file});
}

void CommandLineCall::add(Value value, bool for_buffer) {
  Value& kept = values_.emplace_back(std::move(value));
  Argument argument = kept.array.argument();
  if (!for_buffer && argument.count == 1) argument = Argument::scalar(argument.type, argument.data);
  argument.name = kept.name;
  arguments_.push_back(argument);
}

void CommandLineCall::refuse_outputs_without_sizes() const {
  for (const ParameterInfo& parameter : kernel_.parameters) {
    if (!is_output(parameter) || !parameter.extents.empty() || parameter.optional ||
        has_argument(parameter.name)) {
      continue;
    }
    fail(Code::bad_argument,
         "{0}: {1} must be given, since its size is not in the schema; for an "
         "output, write {1}=zeros:N",
         kernel_.name, parameter.name);
  }
}

void CommandLineCall::allocate_outputs(const PlanOutputs& plan) {
  CallPlan planned = pass_to(plan);
  arguments_ = std::move(planned.arguments);
  names_ = std::move(planned.schema);
  for (const auto& [place, type, shape] : planned.outputs) {
    Value& kept = values_.emplace_back(
        Value{arguments_[place].name, Array::zeros(lane_type(type), with_lanes(shape, type))});
    arguments_[place] = kept.array.argument();
    arguments_[place].name = kept.name;
  }
}

std::vector<Output> CommandLineCall::take_outputs() {
  std::vector<Output> outputs;
  for (const ParameterInfo& parameter : kernel_.parameters) {
    const auto value = std::find_if(values_.begin(), values_.end(),
                                    [&](const Value& some) { return some.name == parameter.name; });
    if (!is_output(parameter) || value == values_.end()) continue;
    outputs.push_back({parameter.name, std::move(value->array), {}});
    for (const auto& [name, file] : destinations_) {
      if (name == parameter.name) outputs.back().file = file;
    }
  }
  return outputs;
}

void CommandLineCall::save(const Output& output, Channels channels) {
  Wanted wanted = wanted_for(*passed_parameter(kernel_, output.name), output.file);
  if (channels.count > 1) {
    const Type lane = output.values.type;
    wanted.type = {lane.element, static_cast<std::uint16_t>(channels.count),
                   lane.size * channels.count};
  }
  with_context(text("{}: {}", kernel_.name, output.name),
               [&] { write_array_file(output.file, output.values, wanted, pictures_); });
}

}  // namespace kerndock::tools
