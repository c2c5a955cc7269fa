#include "compile/manifest_file.hpp"

#include "base/encoding.hpp"
#include "base/toml.hpp"

namespace kerndock {

ManifestFile read_manifest_file(const fs::path& path) {
  const fs::path file = is_folder(path) ? path / manifest_file_name : path;
  return {parse_manifest(read_text_file(file, max_toml_bytes), file),
          fs::canonical(fs::absolute(file).parent_path())};
}

}  // namespace kerndock
