#pragma once

// Reading a kernel's `constants`, and deciding which macros each file is compiled with.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

// docs/limits-and-security.md states these.
inline constexpr std::size_t max_constants = 32;
inline constexpr std::size_t max_constant_values = 1024;
inline constexpr std::size_t max_combinations = std::size_t{1} << 20;

/// There are none if `kernel` has no such key.
std::vector<schema::Constant> read_constants(const TomlValue& kernel);

/// Throws if a constant has the name of one of the kernel's parameters or types.
void check_constants_names(const TomlValue& kernel, const schema::Signature& signature);

/// Throws if a `require` refuses every call of a `kernel` that has constants, at their defaults.
void check_defaults_are_admitted(const TomlValue& table, const schema::KernelSchema& kernel);

/// Throws if the `[build]` table's `defines` have a macro that is one of the kernel's constants.
void check_is_not_defined(const schema::KernelSchema& kernel, std::span<const std::string> defines);

/// `macros`, with the kernel's constants at those `values`.
std::vector<schema::Macro> with_constants(std::vector<schema::Macro> macros,
                                          const schema::KernelSchema& kernel,
                                          const NamedIntegers& values);

/// A file is compiled once, with the defaults of all its kernels. A kernel whose default differs
/// from an earlier one's gets a compilation of its own. `tables` are the kernels' own.
void share_macros(std::span<const TomlValue> tables, std::span<schema::KernelSchema> kernels);

}  // namespace kerndock::manifest
