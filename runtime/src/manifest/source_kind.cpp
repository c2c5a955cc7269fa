#include "manifest/source_kind.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "manifest/read_build.hpp"
#include "schema/constants.hpp"

namespace kerndock::manifest {

std::optional<SourceKind> source_kind(std::string_view path) {
  if (path.ends_with(".cu") || path.ends_with(".cuh")) return SourceKind::cuda;
  if (path.ends_with(".cpp") || path.ends_with(".cc")) return SourceKind::host;
  if (path.ends_with(".ptx")) return SourceKind::ptx;
  if (path.ends_with(".cubin")) return SourceKind::cubin;
  if (path.ends_with(".fatbin")) return SourceKind::fatbin;
  return std::nullopt;
}

std::string name_of_code(std::string_view source, const NamedIntegers& constants,
                         std::string_view function) {
  return text("{} with {}{}{}", file_of(source), schema::spell(constants),
              function.empty() ? "" : " for ", function);
}

std::string file_of(std::string_view code) {
  if (source_kind(code)) return std::string(code);
  // A constant may be called `with` too, but nothing after the file has a dot.
  return std::string(code.substr(0, code.find(" with ", code.rfind('.'))));
}

std::vector<std::string> read_sources(const TomlValue& value, bool host) {
  std::vector<std::string> sources;
  for (const TomlValue& source : value.one_or_more()) sources.push_back(read_line(source));
  if (sources.empty()) value.refuse("source lists no files");
  for (std::string& source : sources) {
    const std::optional<SourceKind> kind = source_kind(source);
    if (host && kind != SourceKind::host) {
      value.refuse(text("a host function's source is a .cpp file, not '{}'", source));
    }
    if (!host && (!kind || kind == SourceKind::host)) {
      value.refuse(text("source '{}' is not a .cu, .ptx, .cubin or .fatbin file", source));
    }
    if (host && sources.size() > 1) value.refuse("a host function has one source file");
    if ((kind == SourceKind::cuda) != (source_kind(sources.front()) == SourceKind::cuda)) {
      value.refuse("source lists either .cu files to link or prebuilt images, and not both");
    }
    source = std::filesystem::path(source).lexically_normal();
  }
  return sources;
}

}  // namespace kerndock::manifest
