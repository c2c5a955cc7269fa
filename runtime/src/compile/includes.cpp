#include "compile/includes.hpp"

#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::compile {
namespace {

class IncludeSearch {
 public:
  IncludeSearch(const Sources& sources, const manifest::BuildSettings& build)
      : sources_(sources), build_(build), folders_(include_folders(build, "")) {}

  Includes run(const fs::path& source, std::span<const std::string> linked) && {
    add_file(source);
    for (const std::string& file : linked) add_file(file);
    for (const std::string& name : build_.pre_include) {
      if (fs::path(name).is_relative()) follow({name}, source);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): reading a file adds to the list
    for (std::size_t i = 0; i < found_.files.size(); ++i) read(fs::path(found_.files[i]));
    return std::move(found_);
  }

 private:
  void add_file(const fs::path& file) {
    if (seen_.insert(sources_.identity(file)).second) found_.files.push_back(file);
  }

  void read(const fs::path& file) {
    const std::string bytes = sources_.read(file);
    found_.fingerprint += sha256(bytes) + "\n";
    const Directives directives = read_directives(clean_source(bytes));
    for (const HeaderName& header : directives.headers) {
      if (header.use != HeaderName::Use::hint) follow(header, file);
    }
    found_.macros.insert(directives.macros.begin(), directives.macros.end());
    found_.complete = found_.complete && !directives.hides_include && !directives.hides_probe;
  }

  void follow(const HeaderName& header, const fs::path& file) {
    for (const fs::path& place : places_of(header, file, folders_)) {
      if (!sources_.has_file(place)) continue;
      add_file(place);
      found_.fingerprint += text("{} is the user's\n", header.name);
      if (header.use != HeaderName::Use::include_next) return;
    }
    found_.others.insert(header.name);
  }

  const Sources& sources_;
  const manifest::BuildSettings& build_;
  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
  Includes found_;
};

}  // namespace

Includes find_includes(const Sources& sources, const fs::path& source,
                       const manifest::BuildSettings& build, std::span<const std::string> linked) {
  if (const auto kind = manifest::source_kind(source.native()); kind && is_prebuilt(*kind)) {
    return {{source}, {}, {}, sha256(sources.read(source))};
  }
  return IncludeSearch(sources, build).run(source, linked);
}

Includes find_includes(const Sources& sources, const Unit& unit) {
  return find_includes(sources, unit.source, unit.manifest->build, unit.linked);
}

std::string text_of(const Sources& sources, const Includes& includes) {
  std::string all;
  for (const fs::path& file : includes.files) all += clean_source(sources.read(file)) + "\n";
  return all;
}

std::vector<fs::path> include_folders(const manifest::BuildSettings& build,
                                      const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const std::string& include : build.include) folders.push_back(folder / include);
  folders.push_back(folder);
  return folders;
}

std::vector<fs::path> search_folders(const manifest::BuildSettings& build, const fs::path& folder) {
  std::vector<fs::path> folders = include_folders(build, folder);
  folders.insert(folders.end(), build.outside_include.begin(), build.outside_include.end());
  return folders;
}

std::vector<fs::path> places_of(const HeaderName& header, const fs::path& file,
                                std::span<const fs::path> folders) {
  std::vector<fs::path> places;
  if (header.is_quoted) places.push_back(file.parent_path() / header.name);
  for (const fs::path& folder : folders) places.push_back(folder / header.name);
  return places;
}

std::string stamp_of(const fs::path& file) {
  // In whole seconds, which is all that a container image keeps.
  constexpr std::int64_t second = 1000000000;
  const FileStatus status = file_status(file).value_or(FileStatus{});
  return text("{} {} {}\n", file.native(), status.bytes, status.modified / second);
}

}  // namespace kerndock::compile
