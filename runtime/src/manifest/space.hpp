#pragma once

// The configurations of one of a kernel's functions, and the schema that each gives.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/toml.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::manifest {

/// Any thread may use it. The manifest must outlive it.
class Space {
 public:
  /// `function` is a variant's `symbol`. Throws if the kernel has none such.
  Space(const Manifest& manifest, const schema::KernelSchema& kernel, std::string function);

  [[nodiscard]] const schema::Variant& variant() const { return *variant_; }

  /// How many combinations the constants have.
  [[nodiscard]] std::size_t size() const;
  /// The first is the default.
  [[nodiscard]] NamedIntegers at(std::size_t index) const;
  /// The indices of those that meet each `require` which reads only constants. It is quick. A
  /// constant keeps its default if only other variants read it, and `code` doesn't mention it.
  [[nodiscard]] std::vector<std::size_t> admitted(std::string_view code) const;

  /// Whether any of the kernel's variants reads a constant, other than in a condition.
  [[nodiscard]] bool is_in_schema(const std::string& constant) const;

  /// The kernel, read with those constants and that block. Only this function of it has code.
  /// Throws if the manifest doesn't list them, leaves no room for a block, or is wrong with them.
  [[nodiscard]] schema::KernelSchema schema_for(const Configuration& configuration) const;
  /// A manifest of that kernel alone, and its file's globals.
  [[nodiscard]] Manifest manifest_for(const Configuration& configuration) const;

 private:
  [[nodiscard]] const TomlValue& table() const { return root_.at("kernels").at(kernel_.name); }
  /// What the variant at `place` has for `key`, or null.
  [[nodiscard]] const TomlValue* find(std::size_t place, std::string_view key) const;
  [[nodiscard]] bool reads(std::size_t place, const std::string& constant) const;
  [[nodiscard]] std::vector<schema::Expression> conditions(const schema::Scope& scope) const;
  void check_is_listed(const NamedIntegers& constants) const;
  void give_block(const Dim3& block, schema::Variant& variant) const;

  const Manifest& manifest_;
  const schema::KernelSchema& kernel_;
  std::string function_;
  const schema::Variant* variant_ = nullptr;
  std::size_t place_ = 0;  ///< Among its signature's variants.
  TomlValue root_;
};

}  // namespace kerndock::manifest
