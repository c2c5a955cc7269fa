#include "manifest/callee_name.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace kerndock::manifest {

CalleeName split_callee_name(std::string_view name, const Manifest& caller) {
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos) return {caller.name, name};
  return {name.substr(0, dot), name.substr(dot + 1)};
}

CalleeName read_callee_name(std::string_view name, const Manifest& caller) {
  const CalleeName callee = split_callee_name(name, caller);
  if (callee.plugin != caller.name &&
      std::ranges::count(caller.requirements, callee.plugin, &Requirement::plugin) == 0) {
    fail(Code::not_found,
         "{0} may call only itself and the plugins that it requires; add requires = {{ {1:.128} = "
         "\"*\" }} to its [plugin]",
         caller.name, callee.plugin);
  }
  return callee;
}

const schema::KernelSchema& find_callee(const CalleeName& name, const Manifest& owner,
                                        const Manifest& caller) {
  const bool is_own = &owner == &caller;
  const schema::KernelSchema* kernel = owner.find(name.kernel);
  if (kernel != nullptr && kernel->is_private && !is_own) {
    fail(Code::not_found, "{} is private to its plugin", kernel->full_name);
  }
  if (kernel != nullptr) return *kernel;
  std::vector<std::string> names;
  for (const schema::KernelSchema& some : owner.kernels) {
    if (is_own || !some.is_private) names.push_back(some.name);
  }
  std::string hint = did_you_mean(name.kernel, names);
  if (hint.empty() && is_own && !owner.requirements.empty()) {
    hint = "; another plugin's goes by its full name";
  }
  fail(Code::not_found, "{} has no kernel called '{:.128}'{}", owner.name, name.kernel, hint);
}

}  // namespace kerndock::manifest
