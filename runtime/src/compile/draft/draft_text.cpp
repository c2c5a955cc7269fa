#include "compile/draft/draft_text.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "compile/draft/draft_build.hpp"
#include "compile/draft/draft_launch.hpp"
#include "compile/draft/draft_params.hpp"
#include "compile/tokens.hpp"
#include "compile/unit.hpp"
#include "manifest/read_variant.hpp"

namespace kerndock::compile {
namespace {

constexpr std::string_view about_inferred = R"(#
# Where a kernel has extents and a geometry, they were inferred from its code, and `kerndock check`
# passed them. That doesn't show that they are what its author meant, so read them. `overridable`
# lets a caller give another geometry: remove it to forbid that. `pointwise` promises that each
# thread touches only its own elements. If you edit such a kernel, check it again: a false promise
# makes a graph give wrong results.
)";

constexpr std::string_view about_loose = R"(#
# Where a buffer is [*], its size is not checked, and the caller gives the geometry. To tighten a
# kernel, name the extents, mark what is only written as `out`, and say how many threads it needs:
#
#   params = ["in f32 x[n]", "out f32 y[n]", "i32 n"]
#   threads = "n"
#
# The runtime then infers n, checks every size, allocates outputs and chooses the grid.
)";

constexpr std::string_view about_expects = R"(#
# `expects` lists what a kernel needs, and the file doesn't settle. The first call that goes without
# one logs a warning. Once the schema has the right value, remove it from the list.
)";

constexpr std::string_view kernel_mark = "[kernels.";
constexpr std::string_view expects_mark = "expects = ";
constexpr std::string_view types_are_guesses =
    "# The file doesn't state these types. They are guesses: check them.\n";
constexpr std::string_view warning_mark = "# Warning: ";

/// A comment is one line of plain text, whatever names it quotes.
std::string write_comment(std::string_view mark, std::string sentence) {
  std::replace_if(
      sentence.begin(), sentence.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text("{}{}.\n", mark, sentence);
}

/// `fill` for `ns::fill`. With `in_full`, `fill_float` for `ns::fill<float>`.
std::string key_for(const std::string& entry, bool in_full) {
  std::vector<std::string> words;
  const std::string name = split_spelling(entry).name;
  bool in_arguments = false;
  for (const Token& token : tokenize(name)) {
    in_arguments = in_arguments || token == "<";
    if (token.kind != Token::Kind::word || (in_arguments && !in_full)) continue;
    if (!in_arguments) words.clear();
    words.emplace_back(token.text);
  }
  const std::string key = join(words, "_").substr(0, 100);
  return is_identifier(key) ? key : "kernel";
}

/// The value of a `source` key.
std::string write_sources(const std::string& source, std::span<const std::string> linked) {
  std::vector<std::string> names{json_string(source)};
  for (const std::string& file : linked) names.push_back(json_string(file));
  return linked.empty() ? names.front() : text("[{}]", join(names, ", "));
}

/// The `[globals]` table, with each variable that a kernel uses.
class GlobalsTable {
 public:
  GlobalsTable(std::span<const DraftKernel> kernels, const std::string& source, bool is_guessed) {
    std::set<std::string> taken;
    for (const DraftKernel& kernel : kernels) {
      for (const DraftGlobal& global : kernel.globals) {
        if (keys_.contains(global.entry)) continue;
        const std::string& key = keys_[global.entry] =
            unique_name(key_for(global.entry, false), taken);
        lines_ += text("{} = {{ source = {}, type = \"{}{}\"{} }}\n", key, source,
                       to_string(global.type), global.count == 1 ? "" : text("[{}]", global.count),
                       global.entry == key ? "" : ", entry = " + json_string(global.entry));
      }
    }
    if (!lines_.empty() && is_guessed) {
      lines_.insert(0, types_are_guesses);
    }
  }

  [[nodiscard]] const std::string& key_of(const DraftGlobal& global) const {
    return keys_.at(global.entry);
  }
  [[nodiscard]] std::string write() const { return lines_.empty() ? "" : "\n[globals]\n" + lines_; }

 private:
  std::map<std::string, std::string> keys_;
  std::string lines_;
};

LaunchKeys write_launch(const DraftKernel& kernel, const GlobalsTable& globals) {
  LaunchKeys keys = kernel.inferred.is_loose()
                        ? write_loose_launch(kernel)
                        : LaunchKeys{kernel.inferred.keys + "overridable = true\n"};
  for (const DraftGlobal& global : kernel.globals) {
    if (global.is_expected) keys.expects.push_back("globals." + globals.key_of(global));
  }
  return keys;
}

std::string write_kernel(const DraftKernel& kernel, const std::string& key,
                         const std::string& source, const GlobalsTable& globals) {
  const LaunchKeys launch = write_launch(kernel, globals);
  const InferredSchema& inferred = kernel.inferred;
  std::string table = text("\n{}{}]\nsource = {}\n", kernel_mark, key, source);
  if (kernel.entry != key) table += text("entry = {}\n", json_string(kernel.entry));
  if (kernel.guessed) table += types_are_guesses;
  for (const std::string& warning : kernel.warnings) table += write_comment(warning_mark, warning);
  if (!inferred.loose_because.empty()) table += text("# Loose: {}.\n", inferred.loose_because);
  if (!launch.expects.empty()) {
    table += text("{}{}[\"{}\"]\n", launch.doubts, expects_mark, join(launch.expects, "\", \""));
  }
  return table + write_params(kernel) + launch.lines;
}

}  // namespace

std::string write_draft(const std::string& plugin, const std::string& source,
                        std::span<const DraftKernel> kernels, const manifest::BuildSettings& build,
                        std::span<const std::string> linked) {
  const auto is_loose = [](const DraftKernel& kernel) { return kernel.inferred.is_loose(); };
  std::string manifest = text("# Drafted by `kerndock new`. It builds {}.\n",
                              std::any_of(kernels.begin(), kernels.end(), has_blanks)
                                  ? "as it is, but no tensor map is ready for a call"
                                  : "and runs as it is");
  if (!std::all_of(kernels.begin(), kernels.end(), is_loose)) manifest += about_inferred;
  if (std::any_of(kernels.begin(), kernels.end(), is_loose)) manifest += about_loose;
  const std::string sources = write_sources(source, linked);
  const GlobalsTable globals(kernels, sources,
                             manifest::source_kind(source) != manifest::SourceKind::cuda);
  const std::vector<std::string> keys = keys_for(kernels);
  std::string tables;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    tables += write_kernel(kernels[i], keys[i], sources, globals);
  }
  if (tables.find(expects_mark) != std::string::npos) manifest += about_expects;
  manifest += text("\n[plugin]\nname = \"{}\"\nversion = \"0.1.0\"\n", plugin);
  return manifest + globals.write() + tables + write_build(build);
}

std::vector<std::string> warnings_in(std::string_view draft) {
  std::vector<std::string> warnings;
  std::string_view kernel;
  for (const std::string_view line : split(draft, '\n')) {
    // Less its closing bracket, or its full stop.
    const auto after = [&](std::string_view mark) {
      return line.substr(mark.size(), line.size() - mark.size() - 1);
    };
    if (line.starts_with(kernel_mark)) kernel = after(kernel_mark);
    if (line.starts_with(warning_mark)) {
      warnings.push_back(text("{}: {}", kernel, after(warning_mark)));
    }
  }
  return warnings;
}

std::vector<std::string> keys_for(std::span<const DraftKernel> kernels) {
  std::multiset<std::string> short_keys;
  for (const DraftKernel& kernel : kernels) {
    if (kernel.key_suffix.empty()) short_keys.insert(key_for(kernel.entry, false));
  }
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (const DraftKernel& kernel : kernels) {
    const bool is_shared = short_keys.count(key_for(kernel.entry, false)) > 1;
    keys.push_back(unique_name(key_for(kernel.entry, is_shared) + kernel.key_suffix, taken));
  }
  return keys;
}

}  // namespace kerndock::compile
