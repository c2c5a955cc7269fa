#include "manifest/describe.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace kerndock::manifest {
namespace {

void describe_setting(const Meta& arg, ParameterInfo& info) {
  info.doc = arg["doc"].text().value_or("");
  info.meta = arg["meta"];
  info.min = arg["min"];
  info.max = arg["max"];
  info.choices = arg["choices"];
}

ParameterInfo describe_parameter(const schema::Parameter& parameter,
                                 const schema::KernelSchema& kernel) {
  ParameterInfo info{.name = parameter.name,
                     .spelling = parameter.spelling,
                     .role = parameter.role,
                     .optional = parameter.optional,
                     .zeroed = parameter.zeroed,
                     .inferable = parameter.inferable,
                     .type_name = parameter.type_name,
                     .texture = parameter.passing == schema::Passing::texture,
                     .tensor_map = parameter.passing == schema::Passing::tensor_map,
                     .by_name = parameter.added_at != 0,
                     .strided = parameter.names_a_stride()};
  describe_setting(kernel.args[parameter.name], info);
  for (const schema::Signature& signature : kernel.signatures) {
    const schema::Parameter& overload = signature.parameters[parameter.index];
    info.types.push_back(overload.type);
    if (!info.default_value.has_value()) info.default_value = overload.default_number;
  }
  for (const schema::Dimension& dimension : parameter.dimensions) {
    info.extents.emplace_back(dimension.extent.source());
  }
  return info;
}

std::string size_rules_of(const schema::Signature& signature) {
  const auto is_worked_out = [&](schema::Slot slot) {
    const schema::Parameter* owner = signature.owner_of(slot);
    return slot < schema::slot::sms || (owner != nullptr && owner->role == Role::computed);
  };
  const auto uses_rules = [&](const schema::Parameter& output) {
    return output.role == Role::out &&
           std::ranges::any_of(output.dimensions, [&](const auto& some) {
             return std::ranges::any_of(some.extent.inputs(), is_worked_out);
           });
  };
  std::string rules;
  if (std::ranges::none_of(signature.parameters, uses_rules)) return rules;
  for (const schema::Variant& variant : signature.variants) {
    for (schema::Slot slot = 0; slot < schema::slot::shared; ++slot) {
      rules += text("{} = {}; ", signature.scope.name(slot), variant.initial.at(slot));
    }
    for (const auto& [kind, target, expression] : variant.clauses) {
      if (kind == schema::Clause::Kind::require) continue;
      rules +=
          text("{} {} {}; ", target == schema::slot::none ? "when" : signature.scope.name(target),
               kind == schema::Clause::Kind::cover ? "covers" : "=", expression.source());
    }
  }
  return rules;
}

}  // namespace

KernelInfo describe(const schema::KernelSchema& kernel) {
  KernelInfo info{.name = kernel.full_name,
                  .doc = kernel.doc,
                  .signature = kernel.parameter_list(),
                  .extents = kernel.signatures.front().bare_extents(),
                  .overridable = kernel.overridable,
                  .implements = kernel.implements,
                  .meta = kernel.meta,
                  .args = kernel.args,
                  .backward = kernel.backward,
                  .size_rules = size_rules_of(kernel.signatures.front())};
  for (const schema::Constant& constant : kernel.constants) {
    info.constants.emplace_back(constant.name, constant.values);
  }
  for (const schema::Step& step : kernel.signatures.front().steps) {
    info.steps.push_back(step.spelling);
  }
  for (const schema::Parameter& parameter : kernel.signatures.front().parameters) {
    info.parameters.push_back(describe_parameter(parameter, kernel));
  }
  for (const schema::Formal& formal : kernel.signatures.front().formals) {
    for (const schema::Formal::Member& member : formal.members) {
      if (member.parameter) info.parameters[*member.parameter].member = formal.is_struct;
    }
  }
  for (const schema::Signature& signature : kernel.signatures) {
    OverloadInfo& overload = info.overloads.emplace_back();
    for (const auto& [name, type] : signature.scope.types()) {
      overload.types.emplace_back(name, type);
    }
  }
  return info;
}

GlobalInfo describe(const GlobalSchema& global) {
  return {global.full_name, global.type, static_cast<std::size_t>(global.count)};
}

PluginInfo describe(const Manifest& manifest, std::string path) {
  PluginInfo info{manifest.name, manifest.version, std::move(path), manifest.doc};
  info.meta = manifest.meta;
  for (const Requirement& requirement : manifest.requirements) {
    info.requirements.emplace_back(requirement.plugin, requirement.range.spelling());
  }
  for (const schema::KernelSchema& kernel : manifest.kernels) {
    if (!kernel.is_private) info.kernels.push_back(describe(kernel));
  }
  for (const GlobalSchema& global : manifest.globals) info.globals.push_back(describe(global));
  return info;
}

}  // namespace kerndock::manifest
