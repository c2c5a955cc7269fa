#include "bind/left_out.hpp"

#include <algorithm>

#include "bind/bind_arguments.hpp"

namespace kerndock::bind {
namespace {

/// Adds an absent argument for each buffer that a short positional call leaves out.
void name_the_omitted(const Signature& signature, std::vector<Argument>& arguments) {
  const auto count_of = [&](std::string_view name) {
    return std::count_if(arguments.begin(), arguments.end(),
                         [&](const Argument& argument) { return argument.name == name; });
  };
  std::vector<const Parameter*> open;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.is_passed() && !parameter.inferable && count_of(parameter.name) == 0) {
      open.push_back(&parameter);
    }
  }
  std::ptrdiff_t shortfall = std::ssize(open) - count_of("");
  for (auto at = open.rbegin(); at != open.rend() && shortfall > 0; ++at) {
    if ((*at)->role != Role::out && !(*at)->optional) continue;
    arguments.push_back({.name = (*at)->name});
    --shortfall;
  }
}

/// The arguments in their order and then the omitted, each with its name.
std::vector<Argument> with_names(const KernelSchema& kernel, std::span<const Argument> given,
                                 Call& call) {
  call.kernel = &kernel;
  call.signature = kernel.signatures.data();
  std::vector<Argument> arguments(given.begin(), given.end());
  name_the_omitted(*call.signature, arguments);

  // Arranging shows where each goes, if it carries its place in the list along.
  std::vector<Argument> places;
  for (const Argument& argument : arguments) {
    places.push_back(
        {.kind = Argument::Kind::null, .count = std::ssize(places), .name = argument.name});
  }
  arrange_arguments(places, call);
  for (const Parameter& parameter : call.signature->parameters) {
    if (!parameter.is_passed()) continue;
    const Argument& place = call.arranged[parameter.position[1]];
    if (place.kind != Argument::Kind::absent) arguments[place.count].name = parameter.name;
  }
  return arguments;
}

}  // namespace

std::vector<std::string_view> name_arguments(const KernelSchema& kernel,
                                             std::span<const Argument> arguments, Call& call) {
  std::vector<std::string_view> names;
  for (const Argument& argument : with_names(kernel, arguments, call)) {
    names.push_back(argument.name);
  }
  names.resize(arguments.size());
  return names;
}

CallPlan plan_call(const KernelSchema& kernel, const Launch& launch,
                   std::span<const Argument> arguments, BindSettings settings, Call& call) {
  CallPlan plan;
  for (Argument argument : with_names(kernel, arguments, call)) {
    const Parameter* parameter = call.signature->find(argument.name);
    const bool is_out = parameter != nullptr && parameter->role == Role::out;
    if (argument.kind > Argument::Kind::null) {
      plan.arguments.push_back(argument);
    } else if (parameter != nullptr && parameter->is_buffer()) {
      if (is_out != parameter->optional) {
        argument.kind = is_out ? Argument::Kind::absent : Argument::Kind::null;
      }
      plan.arguments.push_back(argument);
    }
  }
  settings.may_be_absent = Absent::outputs;
  bind_call(kernel, launch, plan.arguments, settings, call);

  for (const Parameter& parameter : call.signature->parameters) {
    if (parameter.role != Role::out) continue;
    if (call.bound[parameter.index].argument->kind != Argument::Kind::absent) continue;
    const auto place = std::find_if(plan.arguments.begin(), plan.arguments.end(),
                                    [&](const Argument& a) { return a.name == parameter.name; });
    plan.outputs.push_back({static_cast<std::size_t>(place - plan.arguments.begin()),
                            parameter.type, shape_to_allocate(parameter, call)});
  }
  return plan;
}

Shape shape_to_allocate(const Parameter& output, const Call& call) {
  const Layout layout = call.layout_of(output);
  return layout.contiguous() ? layout.shape() : Shape{layout.reach()};
}

}  // namespace kerndock::bind
