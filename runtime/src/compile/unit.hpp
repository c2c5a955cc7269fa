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
};

struct Unit {
  const manifest::Manifest* manifest = nullptr;
  std::string source;  ///< As the manifest names it.
  manifest::SourceKind kind = manifest::SourceKind::cuda;
  std::vector<Entry> entries;

  /// Throws, with the manifest's line, if the file is missing.
  void check_source_is_in(const fs::path& folder) const;

  /// Throws `MANIFEST:LINE: SUBJECT: complaint`, at `line` or else at the entry's.
  [[noreturn]] void refuse(const Entry& entry, std::string_view complaint, int line = 0) const;
};

/// One for each file, in the order that the manifest first names them.
std::vector<Unit> units_of(const manifest::Manifest& manifest);

/// An entry as C++ can spell it: a name, and the parameter list too where the manifest has one or
/// gives a mangled name.
struct Spelling {
  std::string name;
  std::string parameters;  ///< With its parentheses, or empty.
};
Spelling split_spelling(const std::string& entry);

}  // namespace kerndock::compile
