#include "registry/replacing.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "registry/linkage.hpp"

namespace kerndock::registry {
namespace {

/// A texture's filter and a tensor map's box are the kernel's own business, as its block is.
std::string without_options(const schema::Parameter& parameter) {
  std::string spelling = replace_all(parameter.spelling, " ", "");
  const std::string_view word =
      parameter.passing == schema::Passing::texture ? "texture(" : "tensormap(";
  const std::size_t start = spelling.find(word);
  if (!parameter.has_descriptor() || start == std::string::npos) return spelling;
  const std::size_t open = start + word.size() - 1;
  std::size_t end = open + 1;
  for (int depth = 1; depth != 0; ++end) {
    if (spelling.at(end) == '(') ++depth;
    if (spelling.at(end) == ')') --depth;
  }
  return spelling.erase(open, end - open);
}

/// Each parameter as spelled, less its spaces, with the type that it has in this signature.
/// It leaves out those that the reload `vintage` adds.
std::vector<std::string> contract_of(const schema::Signature& signature, std::uint32_t vintage) {
  std::vector<std::string> parameters;
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_passed() && parameter.added_at != vintage) {
      parameters.push_back(without_options(parameter) + to_string(parameter.type));
    }
  }
  return parameters;
}

void check_takes_the_same(const schema::KernelSchema& old, const schema::KernelSchema& fresh,
                          std::uint32_t vintage) {
  for (const schema::Signature& signature : old.signatures) {
    const auto is_same = [&](const schema::Signature& other) {
      return contract_of(other, vintage) == contract_of(signature, vintage);
    };
    if (std::any_of(fresh.signatures.begin(), fresh.signatures.end(), is_same)) continue;
    fail(Code::bad_plugin,
         "it changes the parameters or types of {}, from {} to {}; a reload may only add scalars "
         "that have defaults",
         old.full_name, old.parameter_list(), fresh.parameter_list());
  }
}

/// A running host may pass a choice by its number or by its name.
void check_choices_stay(const schema::KernelSchema& old, const schema::KernelSchema& fresh) {
  for (const auto& [scalar, before] : old.args.members()) {
    for (const auto& [choice, value] : before["choices"].members()) {
      const Meta& now = fresh.args[scalar]["choices"][choice];
      if (now.number() == value.number() && now.boolean() == value.boolean()) continue;
      fail(Code::bad_plugin, "in {}, it drops or changes the value of {}'s choice {}",
           old.full_name, scalar, choice);
    }
  }
}

void inherit_position(schema::Parameter& fresh, const schema::KernelSchema& old,
                      std::uint32_t vintage) {
  const bool has_default = !fresh.default_value.empty();
  const schema::Parameter* before = old.signatures.front().find(fresh.name);
  if (before == nullptr || !before->is_passed()) {
    if (has_default) fresh.added_at = vintage;
    return;
  }
  const bool had_default = !before->default_value.empty();
  if (had_default && !has_default) {
    fail(Code::bad_plugin, "in {}, {} no longer has a default", old.full_name, fresh.name);
  }
  fresh.added_at = before->added_at;
  fresh.defaulted_at = has_default && !had_default ? vintage : before->defaulted_at;
}

void inherit_calls(schema::KernelSchema& fresh, const schema::KernelSchema& old,
                   std::uint32_t vintage) {
  for (schema::Signature& signature : fresh.signatures) {
    for (schema::Parameter& parameter : signature.parameters) {
      inherit_position(parameter, old, vintage);
      fresh.is_amended = fresh.is_amended || parameter.added_at != 0 || parameter.defaulted_at != 0;
    }
  }
  check_takes_the_same(old, fresh, vintage);
  check_choices_stay(old, fresh);
}

}  // namespace

void inherit_calls(manifest::Manifest& fresh, const manifest::Manifest& old,
                   std::uint32_t vintage) {
  const auto find = [&](const std::string& name) {
    return std::ranges::find(fresh.kernels, name, &schema::KernelSchema::name);
  };
  for (const schema::KernelSchema& before : old.kernels) {
    if (before.is_private) continue;
    const auto now = find(before.name);
    if (now == fresh.kernels.end() || now->is_private) {
      fail(Code::bad_plugin, "it no longer has {}", before.full_name);
    }
    inherit_calls(*now, before, vintage);
    // An op returns what isn't saved, and calls even a private backward.
    const BackwardInfo& backward = before.backward;
    if (now->backward.saved != backward.saved ||
        (!backward.kernel.empty() && now->backward.kernel != backward.kernel)) {
      fail(Code::bad_plugin, "it changes the `backward` or `saved` of {}", before.full_name);
    }
    if (backward.kernel.empty()) continue;
    inherit_calls(*find(backward.kernel), *old.find(backward.kernel), vintage);
  }
}

void load_as_much(LoadedPlugin& fresh, LoadedPlugin& old) {
  fresh.open_as(old);
  for (const KernelEntry& before : old.kernels()) {
    KernelEntry* now = fresh.find(before.schema.name);
    if (now == nullptr) continue;
    for (backend::Device* device : before.devices()) Callee::latest(*now).load_all(*device);
  }
}

}  // namespace kerndock::registry
