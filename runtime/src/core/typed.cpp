#include "kerndock/typed.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/sorted.hpp"

namespace kerndock::typed {
namespace {

std::string_view word_for(Role role) {
  if (role == Role::scalar) return "";
  if (role == Role::inout) return "inout ";
  return role == Role::in ? "in " : "out ";
}

/// `in f32 x[rows,cols]`, for each type that it may have.
std::vector<std::string> declarations_of(const ParameterInfo& parameter) {
  std::string extents = join(parameter.extents, ",");
  std::erase_if(extents, is_space);
  if (parameter.role != Role::scalar) extents = text("[{}]", extents.empty() ? "*" : extents);
  std::vector<std::string> declarations;
  for (const Type type : parameter.types) {
    declarations.push_back(
        text("{}{} {}{}", word_for(parameter.role), to_string(type), parameter.name, extents));
  }
  return declarations;
}

std::string spell_choice(const Meta& value) {
  if (const std::optional<std::int64_t> whole = value.integer()) return std::to_string(*whole);
  return text("{}", value.number().value_or(value.boolean().value_or(false) ? 1 : 0));
}

void check_still_fits(const KernelInfo& kernel, const Expected& expected) {
  const auto refuse = [&](const std::string& cause) {
    fail(Code::bad_plugin,
         "{} no longer fits the header that this program was compiled with: {}. It now takes {}; "
         "run `kerndock header` again",
         kernel.name, cause, kernel.signature);
  };
  const std::vector<std::string> facts = facts_of(kernel);
  for (const std::string_view fact : expected.facts) {
    if (!std::binary_search(facts.begin(), facts.end(), fact)) {
      refuse(text("the header relies on `{}`", fact));
    }
  }
  for (const ParameterInfo& parameter : kernel.parameters) {
    if (!is_passed(parameter.role) || parameter.inferable || parameter.default_value.has_value()) {
      continue;
    }
    const std::vector<std::string> declarations = declarations_of(parameter);
    if (std::find_first_of(declarations.begin(), declarations.end(), expected.facts.begin(),
                           expected.facts.end()) == declarations.end()) {
      refuse(text("{} is new, and has no default", parameter.name));
    }
  }
}

}  // namespace

std::vector<std::string> facts_of(const KernelInfo& kernel) {
  std::vector<std::string> facts;
  for (const ParameterInfo& parameter : kernel.parameters) {
    if (!is_passed(parameter.role)) continue;
    const std::string& name = parameter.name;
    for (std::string& each : declarations_of(parameter)) facts.push_back(std::move(each));
    if (parameter.optional) facts.push_back(name + " is optional");
    if (parameter.inferable) facts.push_back(name + " is inferred");
    if (parameter.default_value.has_value()) facts.push_back(name + " has a default");
    for (const auto& [choice, value] : parameter.choices.members()) {
      facts.push_back(text("{}.{} = {}", name, choice, spell_choice(value)));
    }
  }
  for (const std::string& extent : kernel.extents) facts.push_back(extent + " is inferred");
  for (const OverloadInfo& overload : kernel.overloads) {
    for (const auto& [name, type] : overload.types) {
      facts.push_back(text("{} = {}", name, to_string(type)));
    }
  }
  sort_and_drop_repeats(facts);
  return facts;
}

Kernels::Kernels(const Runtime& runtime, std::string_view plugin,
                 std::initializer_list<Expected> kernels) {
  for (const Expected& expected : kernels) {
    const Kernel kernel = runtime.kernel(text("{}.{}", plugin, expected.name));
    check_still_fits(kernel.info(), expected);
    kernels_.push_back(kernel);
    names_.emplace_back(expected.name);
  }
}

Kernels Kernels::instance() const {
  Kernels own = *this;
  for (Kernel& kernel : own.kernels_) kernel = kernel.instance();
  return own;
}

const Kernel& Kernels::named(std::string_view name) const {
  const auto found = std::find(names_.begin(), names_.end(), name);
  if (found != names_.end()) return at(found - names_.begin());
  fail(Code::not_found, "the header has no kernel called '{}'{}", name, did_you_mean(name, names_));
}

const Kernel& Kernels::at(std::size_t index) const {
  if (index >= kernels_.size()) fail(Code::bad_argument, "this Plugin has been moved from");
  return kernels_[index];
}

}  // namespace kerndock::typed
