#include "tools/header/kernel_text.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "schema/type.hpp"
#include "tools/header/cpp_text.hpp"

namespace kerndock::tools::header {
namespace {

using Words = std::vector<std::string>;
using Parameters = std::vector<const ParameterInfo*>;

void add_once(Words& words, std::string word) {
  if (std::find(words.begin(), words.end(), word) == words.end()) words.push_back(std::move(word));
}

bool has_one_type(const ParameterInfo& parameter) {
  return std::ranges::count(parameter.types, parameter.types.front()) ==
         std::ssize(parameter.types);
}

bool has_enum(const ParameterInfo& parameter) {
  const Type type = parameter.types.front();
  return parameter.choices.has_value() && has_one_type(parameter) && schema::is_integer(type) &&
         type.element != Element::boolean;
}

std::string spell_setting(const Meta& value) {
  if (value.items().empty()) {
    return value.boolean() || value.integer() ? cpp_literal(value)
                                              : text("{}", value.number().value_or(0));
  }
  Words lanes;
  for (const Meta& lane : value.items()) lanes.push_back(spell_setting(lane));
  return text("{{{}}}", join(lanes, ", "));
}

/// Its doc, its default and its limits. Empty if it has none.
std::string describe_setting(const ParameterInfo& parameter) {
  Words parts;
  if (parameter.default_value.has_value()) {
    parts.push_back("default " + spell_setting(parameter.default_value));
  }
  if (parameter.min.has_value()) parts.push_back("at least " + spell_setting(parameter.min));
  if (parameter.max.has_value()) parts.push_back("at most " + spell_setting(parameter.max));
  const std::string limits = parts.empty() ? "" : text(" ({})", join(parts, ", "));
  return std::string(trim(text("{}{}", trim(parameter.doc), limits)));
}

class KernelWriter {
 public:
  KernelWriter(const KernelInfo& kernel, const std::string& cpp_namespace, const std::string& name,
               std::size_t index)
      : kernel_(kernel), name_(name), scope_(text("::{}::{}", cpp_namespace, name)), index_(index) {
    Words names;
    for (const ParameterInfo& parameter : kernel.parameters) {
      if (!is_passed(parameter.role)) continue;
      passed_.push_back(&parameter);
      names.push_back(parameter.name);
    }
    names.insert(names.end(), kernel.extents.begin(), kernel.extents.end());
    for (const auto& binding : kernel.overloads.front().types) add_once(names, binding.first);
    identifiers_ = identifiers_for(names);
    for (const auto& each : identifiers_) text_.identifiers.insert(each.second);
  }

  KernelText write() && {
    text_.types = text("namespace {} {{\n\n", name_);
    for (const ParameterInfo* parameter : passed_) write_choices(*parameter);
    write_options();
    text_.types += text("}}  // namespace {}\n\n", name_);

    write_doc();
    // Where two have one length, `dispatch` takes the first.
    std::set<std::size_t> lengths;
    for (const auto& [defaulted, inferable] :
         {std::pair{true, false}, {true, true}, {false, false}, {false, true}}) {
      const Parameters positional = positional_with(defaulted, inferable);
      if (lengths.insert(positional.size()).second) write_function(positional);
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] const std::string& identifier(const ParameterInfo& parameter) const {
    return identifiers_.at(parameter.name);
  }

  [[nodiscard]] Parameters positional_with(bool defaulted, bool inferable) const {
    Parameters positional = passed_;
    std::erase_if(positional, [&](const ParameterInfo* parameter) {
      return (parameter->default_value.has_value() && !defaulted) ||
             (parameter->inferable && !inferable);
    });
    return positional;
  }

  [[nodiscard]] std::string value_type(const ParameterInfo& parameter, Type type) const {
    return has_enum(parameter) ? text("{}::{}", scope_, identifier(parameter)) : cpp_type(type);
  }

  [[nodiscard]] std::string parameter_type(const ParameterInfo& parameter, Type type) const {
    if (parameter.role == Role::scalar) {
      return text("typed::Scalar<{}>", value_type(parameter, type));
    }
    const char* writing = parameter.role == Role::out ? "Out" : "InOut";
    const std::string buffer =
        text("typed::{}<{}>", parameter.role == Role::in ? "In" : writing, cpp_type(type));
    return parameter.optional ? text("typed::OrNull<{}>", buffer) : buffer;
  }

  /// An enum for integers, and otherwise constants that are spelled as its values would be.
  void write_choices(const ParameterInfo& parameter) {
    if (!parameter.choices.has_value()) return;
    Words names;
    for (const auto& choice : parameter.choices.members()) names.push_back(choice.first);
    const Identifiers choices = identifiers_for(names);
    const std::string type = cpp_type(parameter.types.front());
    std::string lines;
    for (const auto& [name, value] : parameter.choices.members()) {
      const std::string& choice = *text_.identifiers.insert(choices.at(name)).first;
      const std::string literal = cpp_literal(value);
      if (has_enum(parameter)) {
        lines += text("  {} = {},\n", choice,
                      value.integer() ? literal : text("static_cast<{}>({})", type, literal));
      } else {
        lines +=
            text("inline constexpr {} {} = {};\n", type == "bool" ? type : "auto", choice, literal);
      }
    }
    text_.types +=
        has_enum(parameter)
            ? text("enum class {} : {} {{\n{}}};\n\n", identifier(parameter), type, lines)
            : text("namespace {0} {{\n{1}}}  // namespace {0}\n\n", identifier(parameter), lines);
  }

  void add_option(const std::string& name, const std::string& type) {
    if (std::ranges::count(options_, name) != 0) return;
    options_.push_back(name);
    text_.types += text("  {} {}{{}};\n", type, identifiers_.at(name));
  }

  void write_options() {
    text_.types +=
        "/// What a call may give by name.\nstruct Options {\n  typed::ByName by_name_{};\n";
    for (const ParameterInfo* parameter : passed_) {
      if (!parameter->inferable && !parameter->default_value.has_value()) continue;
      Words types;
      for (const Type type : parameter->types) add_once(types, value_type(*parameter, type));
      text_.types += comment(describe_setting(*parameter), "  ");
      add_option(parameter->name, text("typed::Optional<{}>", join(types, ", ")));
    }
    for (const std::string& extent : kernel_.extents) {
      add_option(extent, "typed::Optional<std::int64_t>");
    }
    for (const auto& binding : kernel_.overloads.front().types) {
      const auto has_its_name = [&](const auto* other) { return other->name == binding.first; };
      if (std::ranges::none_of(passed_, has_its_name)) {
        add_option(binding.first, "typed::OptionalType");
      }
    }
    text_.types += "  kerndock::Launch launch{};\n};\n\n";
  }

  void write_doc() {
    text_.functions = comment(kernel_.doc, "  ");
    if (!text_.functions.empty()) text_.functions += "  ///\n";
    text_.functions += comment(kernel_.name + kernel_.signature, "  ");
    for (const ParameterInfo* parameter : passed_) {
      const std::string setting = describe_setting(*parameter);
      if (setting.empty()) continue;
      text_.functions += comment(text("- {}: {}", identifier(*parameter), setting), "  ");
    }
  }

  /// That the arguments which follow one of the kernel's `types` all fit one of its values.
  [[nodiscard]] std::string constraint_on(const std::string& type_name,
                                          const Parameters& positional) const {
    Words alternatives;
    for (std::size_t overload = 0; overload < kernel_.overloads.size(); ++overload) {
      Words conditions;
      for (const ParameterInfo* parameter : positional) {
        if (parameter->type_name != type_name) continue;
        conditions.push_back(text("typed::Fits<decltype({}), {}>", identifier(*parameter),
                                  parameter_type(*parameter, parameter->types[overload])));
      }
      add_once(alternatives, text("({})", join(conditions, " &&\n               ")));
    }
    return text("({})", join(alternatives, " ||\n              "));
  }

  void write_function(const Parameters& positional) {
    Words declarations{"kerndock::Stream& stream"};
    Words arguments{std::to_string(index_), "stream", "options.launch"};
    Words type_names;
    for (const ParameterInfo* parameter : positional) {
      std::string value = identifier(*parameter);
      if (has_one_type(*parameter)) {
        declarations.push_back(
            text("const {}& {}", parameter_type(*parameter, parameter->types.front()), value));
      } else {
        declarations.push_back("auto&& " + value);
        value = text("std::forward<decltype({0})>({0})", value);
        add_once(type_names, parameter->type_name);
      }
      arguments.push_back(text("kerndock::arg(\"{}\", {})", parameter->name, value));
    }
    for (const std::string& option : options_) {
      arguments.push_back(
          text("kerndock::arg(\"{}\", options.{})", option, identifiers_.at(option)));
    }
    declarations.push_back(text("const {}::Options& options = {{}}", scope_));
    Words constraints;
    for (const std::string& name : type_names) {
      constraints.push_back(constraint_on(name, positional));
    }

    std::string& out = text_.functions;
    out += wrapped(text("  void {}(", name_), declarations,
                   constraints.empty() ? ") const {" : ") const");
    if (!constraints.empty()) {
      out += text("    requires {} {{\n", join(constraints, " &&\n             "));
    }
    out += wrapped("    kernels_.dispatch(", arguments, ");");
    out += "  }\n";
  }

  const KernelInfo& kernel_;
  const std::string& name_;
  std::string scope_;
  std::size_t index_;
  Parameters passed_;
  Identifiers identifiers_;
  Words options_;  ///< By the manifest's names.
  KernelText text_;
};

}  // namespace

KernelText write_kernel(const KernelInfo& kernel, const std::string& cpp_namespace,
                        const std::string& name, std::size_t index) {
  return KernelWriter(kernel, cpp_namespace, name, index).write();
}

}  // namespace kerndock::tools::header
