#include "manifest/read_signature.hpp"

#include <span>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::manifest {
namespace {

/// Runs `action`, and blames any error on the parameter that `item` spells.
template <class Action>
void for_parameter(const TomlValue& item, const Action& action) {
  const std::string& spelling = item.string();
  try {
    action();
  } catch (const Error& error) {
    item.refuse(text("'{:.80}': {}", spelling, error.what()));
  }
}

void add_parameter(schema::Parameter parameter, schema::Signature& signature) {
  if (signature.find(parameter.name) != nullptr) {
    fail(Code::bad_manifest, "there is already a parameter called {}", parameter.name);
  }
  parameter.index = static_cast<std::uint16_t>(signature.parameters.size());
  if (!parameter.is_buffer() && schema::is_integer(parameter.type)) {
    parameter.slot = signature.scope.add(parameter.name);
  }
  signature.parameters.push_back(std::move(parameter));
}

/// A name that stands alone as an extent or a stride of a passed buffer can be inferred from it.
void declare_extent(std::string_view extent, schema::Signature& signature) {
  if (!is_identifier(extent)) return;
  const schema::Parameter* named = signature.find(extent);
  if (named == nullptr) {
    if (!signature.scope.find(extent)) signature.scope.add(std::string(extent));
  } else if (named->slot == schema::slot::none) {
    fail(Code::bad_manifest, "{} can't be an extent, since it is not an integer scalar", extent);
  } else if (named->role == Role::scalar) {
    signature.parameters[named->index].inferable = true;
  }
}

void compile_expressions(const schema::ParameterSyntax& syntax, schema::Parameter& parameter,
                         schema::Signature& signature) {
  const auto compile = [&](std::string_view source) {
    schema::Expression expression(source, signature.scope);
    note_inputs(expression, signature);
    return expression;
  };
  if (parameter.role == Role::computed) parameter.formula = compile(syntax.formula);
  for (const auto& [extent, stride] : syntax.dimensions) {
    parameter.dimensions.push_back({compile(extent), std::nullopt});
    if (!stride.empty()) parameter.dimensions.back().stride = compile(stride);
  }
}

void index_parameters(schema::Signature& signature) {
  signature.words = signature.scope.size();
  for (schema::Slot slot = schema::slot::first_name; slot < signature.scope.size(); ++slot) {
    const schema::Parameter* owner = signature.owner_of(slot);
    signature.inferable[slot] = owner == nullptr || owner->inferable;
  }
  for (schema::Parameter& parameter : signature.parameters) {
    if (parameter.inferable || parameter.role == Role::computed) {
      signature.derived.push_back(parameter.index);
    }
    if (parameter.is_buffer()) {
      signature.buffers.push_back(parameter.index);
    } else if (parameter.slot != schema::slot::none) {
      parameter.word = parameter.slot;
    } else {
      parameter.word = signature.words;
      signature.words += (parameter.type.size + 7) / 8;
    }
  }
}

void pair_exclusive_buffers(schema::Signature& signature) {
  for (const schema::Parameter& written : signature.parameters) {
    if (!written.is_written() || !written.is_passed()) continue;
    for (const schema::Parameter& other : signature.parameters) {
      const bool already_paired = other.is_written() && other.index <= written.index;
      if (other.is_buffer() && other.is_passed() && !already_paired) {
        signature.exclusive.emplace_back(written.index, other.index);
      }
    }
  }
}

}  // namespace

void note_inputs(const schema::Expression& expression, schema::Signature& signature) {
  for (const schema::Slot input : expression.inputs()) {
    if (const schema::Parameter* owner = signature.owner_of(input)) {
      signature.parameters[owner->index].in_formula = true;
    }
  }
}

schema::Signature read_signature(const TomlValue& params, schema::TypeBindings types,
                                 bool may_overlap) {
  const std::span<const TomlValue> items = params.items();
  if (items.size() > schema::max_parameters) {
    params.refuse(text("a kernel may have at most {} parameters, not {}", schema::max_parameters,
                       items.size()));
  }
  schema::Signature signature;
  signature.scope = schema::Scope(std::move(types));
  signature.parameters.reserve(items.size());

  std::vector<schema::ParameterSyntax> syntax(items.size());
  const auto for_each_parameter = [&](const auto& action) {
    for (std::size_t i = 0; i < items.size(); ++i) for_parameter(items[i], [&] { action(i); });
  };
  for_each_parameter([&](std::size_t i) {
    syntax[i] = schema::parse_parameter(items[i].string(), signature.scope.types());
    syntax[i].parameter.line = items[i].line();
    add_parameter(std::move(syntax[i].parameter), signature);
  });
  for_each_parameter([&](std::size_t i) {
    if (!signature.parameters[i].is_passed()) return;
    for (const auto& [extent, stride] : syntax[i].dimensions) {
      declare_extent(extent, signature);
      declare_extent(stride, signature);
    }
  });
  for_each_parameter(
      [&](std::size_t i) { compile_expressions(syntax[i], signature.parameters[i], signature); });

  index_parameters(signature);
  if (!may_overlap) pair_exclusive_buffers(signature);
  return signature;
}

}  // namespace kerndock::manifest
