#pragma once

// The names that a module declares and uses, and changing them.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ptx/module.hpp"

namespace kerndock::ptx {

/// Every name in an instruction or an initializer, those of registers and labels too.
std::set<std::string> names_used_in(const Module& module);

/// The same for just the functions and variables of those names, and all that they lead to.
std::set<std::string> names_reached_from(const Module& module, std::vector<std::string> roots);

/// The labels that its `.section`s define.
std::vector<std::string> section_labels(const Module& module);

/// From old to new.
using Renaming = std::map<std::string, std::string, std::less<>>;

/// Changes each name wherever it stands, in every scope, so that the code means the same. No new
/// name may be in use.
void rename(Module& module, const Renaming& names);
void rename(Function& function, const Renaming& names);

}  // namespace kerndock::ptx
