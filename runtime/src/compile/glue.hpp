#pragma once

// The C++ that is compiled in place of a user's file. It includes the file, picks out each entry,
// and leaves the builder a record of what it found.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/description.hpp"
#include "compile/macros.hpp"
#include "compile/unit.hpp"

namespace kerndock::compile {

enum class GlueTarget { nvcc, nvrtc, cpu, host };

struct GlueOptions {
  GlueTarget target = GlueTarget::nvcc;
  /// What `#include` is given for the user's file.
  std::string include;
  /// Keeps the symbols of one object file apart from those of the plugin's others.
  std::string prefix = "kerndock";
  /// Whether to pick among overloads by the schema. That is slower to compile, so it is tried only
  /// when a name alone wasn't enough.
  bool by_schema = false;
  /// What each struct is asked for. With none, its members are not listed.
  std::vector<std::string> member_names{};
  MacroLines macros{};
};

std::string generate_glue(const Unit& unit, const GlueOptions& options);

/// The variable that holds entry `index`'s `kerndock_glue::Record`.
std::string record_name(std::string_view prefix, std::size_t index);
/// Under nvcc, a variable that holds the entry's address; on the CPU, the function for the ABI.
std::string entry_name(std::string_view prefix, std::size_t index);

/// For NVRTC, which is asked for the name of each: the address of each entry, in the glue's terms.
std::vector<std::string> address_expressions(const Unit& unit);

/// Calls `compile` on the glue, and again, picking by schema, if some entry wasn't found. `compile`
/// returns a record for each entry, and this returns its last result, with the members of structs
/// if a schema has one or is being drafted. `folder` is the manifest's.
std::vector<Record> compile_glue(
    const Unit& unit, const fs::path& folder, GlueOptions options,
    const std::function<std::vector<Record>(const std::string& glue)>& compile);

/// `bytes` as a C string literal.
std::string c_string(std::string_view bytes);

}  // namespace kerndock::compile
