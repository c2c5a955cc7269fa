#pragma once

// A manifest's names, types, numbers and prose, spelled as C++ that means nothing more.

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "kerndock/meta.hpp"
#include "kerndock/type.hpp"

namespace kerndock::tools::header {

/// By the manifest's name.
using Identifiers = std::map<std::string, std::string>;

/// A different identifier for each name. Those that C++ can use as they are don't change.
Identifiers identifiers_for(std::span<const std::string> names);

/// It also keeps clear of the C library's functions.
std::string namespace_for(const std::string& plugin);
bool can_name_a_namespace(std::string_view name);

std::string cpp_type(Type type);
/// Of a number or a bool.
std::string cpp_literal(const Meta& value);

/// Lines that start with `///`. There are none for empty text.
std::string comment(std::string_view prose, std::string_view indent);

/// `start`, the items with commas between them, and `end`, on lines of 100 columns where they fit.
std::string wrapped(std::string_view start, std::span<const std::string> items,
                    std::string_view end);

}  // namespace kerndock::tools::header
