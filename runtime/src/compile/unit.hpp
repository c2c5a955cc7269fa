#pragma once

// What a manifest asks of each of its files.

#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::compile {

/// A function or a global that a file must have. It refers to the manifest.
struct Entry {
  std::string symbol;    ///< What the plugin calls it.
  std::string spelling;  ///< What the source does.
  std::string subject;   ///< What messages do: the kernel's or the global's name.
  int line = 0;
  bool may_be_missing = false;
  /// One of these is set, except while a manifest is being drafted.
  const schema::Signature* signature = nullptr;
  const manifest::GlobalSchema* global = nullptr;
  /// Those of the unit's files that it may be in. If there are none, it may be in any.
  std::span<const std::string> files{};
};

/// What is compiled as one: a file, and the .cu files that are linked with it.
struct Unit {
  const manifest::Manifest* manifest = nullptr;
  std::string source;  ///< As the manifest names it.
  manifest::SourceKind kind = manifest::SourceKind::cuda;
  std::vector<Entry> entries;
  std::span<const std::string> linked{};
  std::span<const schema::Macro> macros{};
  std::string other_name{};  ///< If it is compiled apart from the file's other kernels.

  /// What its images have as their `source`.
  [[nodiscard]] const std::string& name() const { return other_name.empty() ? source : other_name; }
  /// `source`, and then those that are `linked`.
  [[nodiscard]] std::vector<std::string> files() const;
  /// One of those alone, with no entries.
  [[nodiscard]] Unit part(const std::string& file) const {
    return {manifest, file, kind, {}, {}, macros};
  }
  /// The first entry whose `source` names the file.
  [[nodiscard]] const Entry& first_to_list(const std::string& file) const;

  /// Throws, with the manifest's line, if a file is missing.
  void check_source_is_in(const fs::path& folder) const;

  /// `MANIFEST:LINE: SUBJECT: complaint`, at `line` or else at the entry's.
  [[nodiscard]] std::string locate(const Entry& entry, std::string_view complaint, int line) const;
  /// Throws that.
  [[noreturn]] void refuse(const Entry& entry, std::string_view complaint, int line = 0) const;
};

/// In the order that the manifest first names them.
std::vector<Unit> units_of(const manifest::Manifest& manifest);

/// An entry as C++ can spell it: a name, and the parameter list too where the manifest has one or
/// gives a mangled name.
struct Spelling {
  std::string name;
  std::string parameters;  ///< With its parentheses, or empty.
};
Spelling split_spelling(const std::string& entry);

}  // namespace kerndock::compile
