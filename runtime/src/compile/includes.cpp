#include "compile/includes.hpp"

#include <optional>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "compile/tokens.hpp"

namespace kerndock::compile {
namespace {

std::optional<fs::path> find_in(std::span<const fs::path> folders, std::string_view name) {
  for (const fs::path& folder : folders) {
    if (is_file(folder / name)) return folder / name;
  }
  return std::nullopt;
}

class IncludeSearch {
 public:
  IncludeSearch(std::span<const fs::path> user_folders, std::span<const fs::path> system_folders)
      : user_folders_(user_folders), system_folders_(system_folders) {}

  Includes run(const fs::path& source) && {
    add_file(source);
    // NOLINTNEXTLINE(modernize-loop-convert): reading a file adds to the list
    for (std::size_t i = 0; i < found_.files.size(); ++i) read(fs::path(found_.files[i]));
    return std::move(found_);
  }

 private:
  void add_file(const fs::path& file) {
    if (seen_.insert(fs::weakly_canonical(file)).second) found_.files.push_back(file);
  }

  void read(const fs::path& file) {
    const std::string source = read_file(file);
    found_.fingerprint += sha256(source) + "\n";
    for (const Token& token : tokenize(source)) {
      if (token.kind != Token::Kind::directive) continue;
      const std::string joined =
          replace_all(replace_all(std::string(token.text), "\\\r\n", ""), "\\\n", "");
      const std::string_view line = trim(std::string_view(joined).substr(1));
      constexpr std::string_view include = "include";
      if (line.starts_with(include)) follow(trim(line.substr(include.size())), file.parent_path());
      for (std::size_t at = 0; (at = line.find("__has_include", at)) != std::string_view::npos;
           ++at) {
        follow(trim(line.substr(std::min(line.find('(', at), line.size() - 1) + 1)),
               file.parent_path());
      }
      if (line.starts_with("/*") || line.starts_with("embed")) found_.complete = false;
    }
  }

  /// `rest` starts with `"name"` or `<name>`.
  void follow(std::string_view rest, const fs::path& beside) {
    const bool quoted = rest.starts_with('"');
    if (!quoted && !rest.starts_with('<')) {
      found_.complete = false;
      return;
    }
    const std::string_view name = rest.substr(1, rest.find(quoted ? '"' : '>', 1) - 1);
    std::optional<fs::path> file = quoted ? find_in({&beside, 1}, name) : std::nullopt;
    if (!file) file = find_in(user_folders_, name);
    if (!file) found_.others.emplace(name);
    if (file) {
      add_file(*file);
      found_.fingerprint += text("{} is the user's\n", name);
    } else if (const std::optional<fs::path> header = find_in(system_folders_, name)) {
      found_.fingerprint += stamp_of(*header);
    }
  }

  std::span<const fs::path> user_folders_;
  std::span<const fs::path> system_folders_;
  std::set<fs::path> seen_;
  Includes found_;
};

}  // namespace

Includes find_includes(const fs::path& source, std::span<const fs::path> user_folders,
                       std::span<const fs::path> system_folders) {
  return IncludeSearch(user_folders, system_folders).run(source);
}

std::string stamp_of(const fs::path& file) {
  // In whole seconds, which is all that a container image keeps.
  constexpr std::int64_t second = 1000000000;
  const FileStatus status = file_status(file).value_or(FileStatus{});
  return text("{} {} {}\n", file.native(), status.bytes, status.modified / second);
}

}  // namespace kerndock::compile
