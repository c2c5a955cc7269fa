#include "compile/unit.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "image/image.hpp"

namespace kerndock::compile {

std::string Unit::locate(const Entry& entry, std::string_view complaint, int line) const {
  return text("{}:{}: {}: {}", manifest->origin, line != 0 ? line : entry.line, entry.subject,
              complaint);
}

void Unit::refuse(const Entry& entry, std::string_view complaint, int line) const {
  fail(Code::bad_manifest, "{}", locate(entry, complaint, line));
}

std::vector<std::string> Unit::files() const {
  std::vector<std::string> all{source};
  all.insert(all.end(), linked.begin(), linked.end());
  return all;
}

const Entry& Unit::first_to_list(const std::string& file) const {
  for (const Entry& entry : entries) {
    if (std::find(entry.files.begin(), entry.files.end(), file) != entry.files.end()) return entry;
  }
  return entries.front();
}

void Unit::check_source_is_in(const fs::path& folder) const {
  for (const std::string& file : files()) {
    if (is_file(folder / file)) continue;
    refuse(first_to_list(file), text("its source {} is not there", (folder / file).native()));
  }
}

std::vector<Unit> units_of(const manifest::Manifest& manifest) {
  std::vector<Unit> units;
  std::map<std::string, std::size_t> index_of;
  const auto add = [&](const std::vector<std::string>& names, const Entry& entry,
                       std::span<const schema::Macro> macros = {}) {
    for (const std::string& name : names) {
      const auto [at, is_new] = index_of.try_emplace(name, units.size());
      if (is_new) {
        const std::string file = manifest::file_of(name);
        units.push_back({.manifest = &manifest,
                         .source = file,
                         .kind = manifest::source_kind(file).value(),
                         .entries = {},
                         .linked = manifest.linked.after(file),
                         .macros = macros,
                         .other_name = name != file ? name : ""});
      }
      units[at->second].entries.push_back(entry);
    }
  };
  for (const schema::KernelSchema& kernel : manifest.kernels) {
    for (const schema::Signature& signature : kernel.signatures) {
      for (const schema::Variant& variant : signature.variants) {
        if (variant.is_left_out) continue;
        add(kernel.sources,
            {variant.symbol, variant.entry, kernel.name, variant.line, variant.may_be_missing,
             &signature, nullptr, kernel.listed_sources},
            kernel.macros);
      }
    }
  }
  for (const manifest::GlobalSchema& global : manifest.globals) {
    add(global.sources, {"@" + global.name, global.entry, global.name, global.line, false, nullptr,
                         &global, global.listed_sources});
  }
  return units;
}

Spelling split_spelling(const std::string& entry) {
  std::string readable = replace_all(image::demangle(entry), "(anonymous namespace)::", "");
  if (readable.starts_with("void ")) {
    readable.erase(0, 5);  // A template's name has its return type.
  }
  if (!readable.ends_with(')')) return {std::string(trim(readable)), ""};
  std::size_t open = readable.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += static_cast<int>(readable[open] == ')') - static_cast<int>(readable[open] == '(');
  }
  return {std::string(trim(readable.substr(0, open))), readable.substr(open)};
}

}  // namespace kerndock::compile
