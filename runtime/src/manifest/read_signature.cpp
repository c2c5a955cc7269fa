#include "manifest/read_signature.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::manifest {
namespace {

/// Runs `action`, and blames any error on the parameter that `item` spells.
template <class Action>
auto for_parameter(const TomlValue& item, const Action& action) {
  const std::string& spelling = item.string();
  try {
    return action();
  } catch (const Error& error) {
    item.refuse(text("'{:.80}': {}", spelling, error.what()));
  }
}

/// Reads the items of `params` into a signature's parameters and formals. Their expressions stay
/// text, until every name is known.
class ItemReader {
 public:
  struct Item {
    const TomlValue* value;
    schema::ParameterSyntax syntax;
  };

  explicit ItemReader(schema::Signature& signature) : signature_(signature) {}

  /// Returns one for each parameter.
  std::vector<Item> read(const TomlValue& params) && {
    if (const std::size_t count = count_leaves(params); count > schema::max_parameters) {
      params.refuse(
          text("a kernel may have at most {} parameters, not {}", schema::max_parameters, count));
    }
    for (const TomlValue& item : params.items()) {
      signature_.formals.push_back(read_item(item, false));
    }
    return std::move(items_);
  }

 private:
  static std::size_t count_leaves(const TomlValue& list) {
    std::size_t count = 0;
    for (const TomlValue& item : list.items()) {
      count += item.kind() == TomlValue::Kind::array ? std::max(count_leaves(item), 1UL) : 1;
    }
    return count;
  }

  schema::Formal read_item(const TomlValue& item, bool is_member) {
    if (item.kind() == TomlValue::Kind::array) return read_struct(item);
    return for_parameter(item, [&] {
      if (schema::parse_alignment(item.string())) {
        fail(Code::bad_manifest, "alone, align comes first in a struct, which is a nested list");
      }
      const std::optional<std::uint32_t> padding = schema::parse_padding(item.string());
      if (padding && !is_member) {
        fail(Code::bad_manifest, "padding goes in a struct, which is a nested list");
      }
      return padding ? schema::Formal::padding(*padding) : add_parameter(item, is_member);
    });
  }

  schema::Formal read_struct(const TomlValue& list) {
    std::span<const TomlValue> items = list.items();
    std::optional<std::uint32_t> alignment;
    if (!items.empty() && items[0].kind() == TomlValue::Kind::string) {
      alignment =
          for_parameter(items[0], [&] { return schema::parse_alignment(items[0].string()); });
    }
    std::vector<schema::Formal> members;
    for (const TomlValue& item : items.subspan(alignment ? 1 : 0)) {
      members.push_back(read_item(item, true));
    }
    return list.blame(
        [&] { return schema::Formal::struct_of(members, alignment.value_or(1), list.line()); });
  }

  schema::Formal add_parameter(const TomlValue& item, bool is_member) {
    schema::ParameterSyntax syntax =
        schema::parse_parameter(item.string(), signature_.scope.types(), is_member);
    schema::Parameter parameter = std::exchange(syntax.parameter, {});
    if (signature_.find(parameter.name) != nullptr) {
      fail(Code::bad_manifest, "there is already a parameter called {}", parameter.name);
    }
    parameter.index = static_cast<std::uint16_t>(signature_.parameters.size());
    parameter.line = item.line();
    if (parameter.passing == schema::Passing::value && schema::is_integer(parameter.type)) {
      parameter.slot = signature_.scope.add(parameter.name);
    }
    if (parameter.optional) {
      parameter.presence = signature_.scope.add(schema::presence_of(parameter.name));
    }
    items_.push_back({&item, std::move(syntax)});
    return schema::Formal::of(signature_.parameters.emplace_back(std::move(parameter)));
  }

  schema::Signature& signature_;
  std::vector<Item> items_;
};

/// A name that stands alone as an extent or a stride of a passed buffer can be inferred from it.
void declare_extent(std::string_view extent, schema::Signature& signature) {
  if (!is_identifier(extent) || signature.scope.constant(extent)) return;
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
  if (parameter.role == Role::computed && !parameter.is_constant()) {
    parameter.formula = compile(syntax.formula);
  }
  for (const std::string_view size : syntax.box) parameter.box.push_back(compile(size));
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
    if (parameter.inferable || (parameter.role == Role::computed && !parameter.is_constant())) {
      signature.derived.push_back(parameter.index);
    }
    if (parameter.is_buffer()) signature.buffers.push_back(parameter.index);
    if (parameter.has_descriptor()) {
      signature.descriptors.push_back(parameter.index);
      parameter.word = signature.words;
      signature.words = static_cast<std::uint32_t>(parameter.box_word() + parameter.box.size());
    } else if (parameter.slot != schema::slot::none) {
      parameter.word = parameter.slot;
    } else if (!parameter.is_buffer()) {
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

schema::Signature read_signature(const TomlValue& params, schema::Scope scope, bool may_overlap) {
  schema::Signature signature;
  signature.scope = std::move(scope);
  const std::vector<ItemReader::Item> items = ItemReader(signature).read(params);

  const auto for_each_parameter = [&](const auto& action) {
    for (schema::Parameter& parameter : signature.parameters) {
      const ItemReader::Item& item = items[parameter.index];
      for_parameter(*item.value, [&] { action(item.syntax, parameter); });
    }
  };
  for_each_parameter([&](const schema::ParameterSyntax& syntax, schema::Parameter& parameter) {
    if (!parameter.is_passed()) return;
    for (const auto& [extent, stride] : syntax.dimensions) {
      declare_extent(extent, signature);
      declare_extent(stride, signature);
    }
  });
  for_each_parameter([&](const schema::ParameterSyntax& syntax, schema::Parameter& parameter) {
    compile_expressions(syntax, parameter, signature);
  });

  index_parameters(signature);
  if (!may_overlap) pair_exclusive_buffers(signature);
  return signature;
}

schema::Signature read_interface(std::span<const std::string> parameters) {
  // One to a line, so that a message counts them.
  std::vector<std::string> lines;
  for (const std::string& parameter : parameters) lines.push_back(json_string(parameter));
  const TomlValue root = TomlValue::parse(text("params = [{}]", join(lines, ",\n")),
                                          "the interface's parameter", Code::bad_argument);
  const TomlValue& params = root.at("params");
  schema::Signature signature = read_signature(params, {}, false);
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_passed() && !parameter.has_descriptor()) continue;
    params.items()[parameter.index].refuse(
        text("'{:.80}' is not what a caller passes: an array or a number", parameter.spelling));
  }
  return signature;
}

}  // namespace kerndock::manifest
