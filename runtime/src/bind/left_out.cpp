#include "bind/left_out.hpp"

#include <algorithm>

#include "bind/arrangement.hpp"
#include "bind/overload.hpp"

namespace kerndock::bind {
namespace {

bool is_nothing(const Argument& argument) {
  return argument.kind == Kind::absent || argument.kind == Kind::null;
}

/// What it means to pass nothing, or null, for a buffer.
Kind kind_left_out(const Parameter& buffer, Kind given) {
  const bool is_out = buffer.role == Role::out;
  if (is_out == buffer.optional) return given;
  return is_out ? Kind::absent : Kind::null;
}

/// The contiguous shape that holds an output which a bound call left out.
Shape shape_to_allocate(const Parameter& output, const Call& call) {
  const Extents extents = call.extents_of(output);
  return extents.contiguous ? Shape(std::span(extents.sizes).first(extents.rank))
                            : Shape{extents.reach};
}

}  // namespace

std::vector<std::string_view> name_arguments(const KernelSchema& kernel,
                                             std::span<const Argument> arguments) {
  const Arrangement arrangement(kernel, arguments, Arrangement::IfShort::omit);
  std::vector<std::string_view> names;
  for (const Argument& argument : arguments) names.push_back(argument.name);
  for (const Parameter& parameter : kernel.signatures.front().parameters) {
    const std::uint16_t place = arrangement.place_of(parameter);
    if (place != Arrangement::nowhere) names[place] = parameter.name;
  }
  return names;
}

std::size_t overload_so_far(const KernelSchema& kernel, std::span<const Argument> arguments) {
  const Arrangement arrangement(kernel, arguments, Arrangement::IfShort::omit);
  return static_cast<std::size_t>(&choose_overload(kernel, arguments, arrangement) -
                                  kernel.signatures.data());
}

std::vector<Argument> spell_out(const KernelSchema& kernel, std::span<const Argument> arguments) {
  const Arrangement arrangement(kernel, arguments, Arrangement::IfShort::omit);
  const std::vector<Parameter>& parameters = kernel.signatures.front().parameters;
  std::vector<Argument> named;
  named.reserve(arguments.size() + parameters.size());
  named.assign(arguments.begin(), arguments.end());
  // A scalar or an extent that is nothing is as if it weren't there.
  for (Argument& argument : named) {
    if (is_nothing(argument)) argument.name = {};
  }
  for (std::size_t index = parameters.size(); index-- > 0;) {
    const Parameter& parameter = parameters[index];
    const std::uint16_t place = arrangement.place_of(parameter);
    if (place == Arrangement::nowhere && !arrangement.omits(parameter)) continue;
    Argument& argument = place != Arrangement::nowhere ? named[place] : named.emplace_back();
    if (is_nothing(argument)) {
      if (!parameter.is_buffer()) continue;
      argument.kind = kind_left_out(parameter, argument.kind);
    }
    argument.name = parameter.name;
  }
  std::erase_if(named, [](const Argument& argument) { return argument.name.empty(); });
  return named;
}

std::vector<CallPlan::Output> outputs_left_out(std::span<const Argument> arguments,
                                               const Call& call) {
  std::vector<CallPlan::Output> outputs;
  for (const std::uint16_t index : call.signature->buffers) {
    const Parameter& buffer = call.signature->parameters[index];
    if (buffer.role != Role::out || call.bound[index].kind != Kind::absent) continue;
    const auto place = std::find_if(arguments.begin(), arguments.end(),
                                    [&](const Argument& some) { return some.name == buffer.name; });
    outputs.push_back({static_cast<std::size_t>(place - arguments.begin()), buffer.type,
                       shape_to_allocate(buffer, call)});
  }
  return outputs;
}

std::vector<OutputInfo> outputs_of(const Call& call) {
  std::vector<OutputInfo> outputs;
  for (const std::uint16_t index : call.signature->buffers) {
    const Parameter& buffer = call.signature->parameters[index];
    if (!buffer.is_passed() || !buffer.is_written() || call.bound[index].kind == Kind::null) {
      continue;
    }
    const Layout layout = call.layout_of(buffer);
    outputs.push_back(
        {buffer.name, buffer.type, layout.shape(), layout.strides(), buffer.role == Role::inout});
  }
  return outputs;
}

}  // namespace kerndock::bind
