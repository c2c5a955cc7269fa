#include "tools/command_line_call.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/fail.hpp"
#include "bind/binding.hpp"
#include "bind/left_out.hpp"
#include "schema/layout.hpp"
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

/// Keeps the signatures for which `holds` does, unless that would leave none.
template <class Condition>
bool narrow(std::vector<const schema::Signature*>& signatures, const Condition& holds) {
  if (std::none_of(signatures.begin(), signatures.end(), holds)) return false;
  std::erase_if(signatures, [&](const schema::Signature* signature) { return !holds(signature); });
  return true;
}

/// Typed numbers have no type of their own, so it is chosen by `T=f64`, else by the files that are
/// read, and else is the first in the manifest.
const schema::Signature& choose_signature(const schema::KernelSchema& kernel,
                                          std::span<const Assignment> assignments) {
  std::vector<const schema::Signature*> signatures;
  for (const schema::Signature& signature : kernel.signatures) signatures.push_back(&signature);
  for (const Assignment& assignment : assignments) {
    if (schema::find_binding(assignment.name, signatures.front()->scope.types()) == nullptr)
      continue;
    const bool offered = narrow(signatures, [&](const schema::Signature* signature) {
      return to_string(schema::parse_type(assignment.name, signature->scope.types())) ==
             assignment.value;
    });
    if (!offered) {
      fail(Code::bad_argument, "{}: {} = {} is not among its types", kernel.full_name,
           assignment.name, assignment.value);
    }
  }
  for (const Assignment& assignment : assignments) {
    const schema::Parameter* parameter = signatures.front()->find(assignment.name);
    if (signatures.size() == 1 || parameter == nullptr || parameter->type_name.empty() ||
        parameter->role == Role::out || !assignment.value.starts_with('@')) {
      continue;
    }
    const std::optional<Type> type = stored_type(assignment.value.substr(1));
    narrow(signatures, [&](const schema::Signature* signature) {
      return lane_type(signature->parameters[parameter->index].type) == type;
    });
  }
  return *signatures.front();
}

}  // namespace

Array read_array(const std::string& value, const Wanted& wanted) {
  const Type type = wanted.type;
  if (value.starts_with(zeros_prefix)) {
    return Array::zeros(lane_type(type),
                        with_lanes(parse_shape(value.substr(zeros_prefix.size())), type));
  }
  if (!value.starts_with('@')) return parse_values(value, lane_type(type));
  return read_array_file(value.substr(1), wanted);
}

CommandLineCall::CommandLineCall(const schema::KernelSchema& kernel, const Launch& launch,
                                 std::span<const Assignment> assignments, int sms,
                                 bind::Absent may_be_absent)
    : kernel_(kernel),
      signature_(choose_signature(kernel, assignments)),
      may_be_absent_(may_be_absent) {
  for (const Assignment& assignment : assignments) {
    if (schema::find_binding(assignment.name, signature_.scope.types()) != nullptr) continue;
    with_context(text("{}: {}", kernel.full_name, assignment.name), [&] { take(assignment); });
  }
  for (const schema::Parameter& parameter : signature_.parameters) {
    const bool needs_size = parameter.is_written() && parameter.dimensions.empty();
    if (needs_size && !parameter.optional && find(parameter.name) == nullptr) {
      fail(Code::bad_argument,
           "{0}: {1} must be given, since its size is not in the schema; for an "
           "output, write {1}=zeros:N",
           kernel.full_name, parameter.name);
    }
    if (parameter.optional && parameter.role != Role::out && find(parameter.name) == nullptr) {
      add(&parameter, {parameter.name, {}, true});
    }
  }
  if (may_be_absent == bind::Absent::outputs) allocate_outputs(launch, sms);
}

CommandLineCall::Value* CommandLineCall::find(std::string_view name) {
  const auto found = std::find_if(values_.begin(), values_.end(),
                                  [&](const Value& value) { return value.name == name; });
  return found != values_.end() ? &*found : nullptr;
}

void CommandLineCall::take(const Assignment& assignment) {
  const auto& [name, value] = assignment;
  const schema::Parameter* parameter = signature_.find(name);
  if (parameter == nullptr || !parameter->is_passed()) {
    // Binding says what is wrong with a name that is not an extent's, whatever its value.
    const bool is_extent = signature_.scope.find(name).has_value();
    return add(nullptr, {name, parse_values(is_extent ? value : "0", type_of<std::int64_t>)});
  }
  const bool is_destination =
      value.starts_with('@') &&
      (parameter->role == Role::out || (parameter->role == Role::inout && find(name) != nullptr));
  if (is_destination) {
    add_destination(name, value.substr(1));
  } else if (value == "null") {
    add(parameter, {name, {}, true});
  } else {
    const auto warn = [&](const std::string& doubt) {
      warnings_.push_back(assignment.value.substr(1) + ": " + doubt);
    };
    add(parameter,
        {name, read_array(value, {parameter->type, parameter->dimensions.size(), warn})});
  }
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

void CommandLineCall::add(const schema::Parameter* parameter, Value value) {
  Value& kept = values_.emplace_back(std::move(value));
  Argument argument = kept.array.argument();
  if ((parameter == nullptr || !parameter->is_buffer()) && argument.count == 1) {
    argument = Argument::scalar(argument.type, argument.data);
  }
  if (kept.is_null) argument = Argument::null();
  argument.name = kept.name;
  arguments_.push_back(argument);
}

std::unique_ptr<bind::Call> CommandLineCall::bind(const Launch& launch, int sms) const {
  return std::make_unique<bind::Call>(
      bind::bind_call(kernel_, launch, arguments_, {sms, may_be_absent_, &signature_}));
}

void CommandLineCall::allocate_outputs(const Launch& launch, int sms) {
  const std::unique_ptr<bind::Call> call = bind(launch, sms);

  for (const schema::Parameter& parameter : signature_.parameters) {
    if (parameter.role != Role::out || find(parameter.name) != nullptr) continue;
    const Shape shape = bind::shape_to_allocate(parameter, *call);
    add(&parameter, {parameter.name,
                     Array::zeros(lane_type(parameter.type), with_lanes(shape, parameter.type))});
  }
}

std::vector<Output> CommandLineCall::take_outputs() {
  std::vector<Output> outputs;
  for (const schema::Parameter& parameter : signature_.parameters) {
    Value* value = parameter.is_written() ? find(parameter.name) : nullptr;
    if (value == nullptr || value->is_null) continue;
    outputs.push_back({parameter.name, std::move(value->array), {}});
    for (const auto& [name, file] : destinations_) {
      if (name == parameter.name) outputs.back().file = file;
    }
  }
  return outputs;
}

}  // namespace kerndock::tools
