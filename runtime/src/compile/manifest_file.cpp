#include "compile/manifest_file.hpp"

#include "base/encoding.hpp"
#include "base/toml.hpp"

namespace kerndock::compile {

ManifestFile read_manifest_file(const fs::path& path) {
  const fs::path file = is_folder(path) ? path / manifest::manifest_file_name : path;
  return {manifest::parse_manifest(read_text_file(file, max_toml_bytes), file),
          fs::canonical(fs::absolute(file).parent_path())};
}

}  // namespace kerndock::compile
