#include "registry/signature.hpp"

#include <system_error>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "image/checksum.hpp"

namespace kerndock::registry {
namespace {

/// No library starts so, so neither kind of signature can pass for the other.
constexpr std::string_view source_message_start = "kerndock source plugin 1\n";

/// The library, the folder, or a manifest with a name of its own.
fs::path signed_path(const Plugin& plugin) {
  if (!plugin.needs_compiling()) return plugin.location();
  fs::path origin = plugin.manifest().origin;
  if (origin.filename() != manifest::manifest_file_name) return origin;
  const fs::path name = origin.parent_path().filename();
  return name.empty() || name == "." || name == ".." ? fs::path(plugin.location())
                                                     : origin.parent_path();
}

std::string read_signature_file(const fs::path& path) {
  const InputFile file(path);
  if (file.size() != signature_bytes) {
    fail(Code::bad_plugin, "its signature {} has {} bytes, but one from `kerndock sign` has {}",
         path.native(), file.size(), signature_bytes);
  }
  return file.read(0, signature_bytes);
}

bool fails_its_checksum(std::string_view library) try {
  image::verify_checksum(ByteSource::of(library));
  return false;
} catch (const Error&) {
  return true;
}

}  // namespace

fs::path signature_file(const Plugin& plugin) { return signed_path(plugin) += ".sig"; }

std::optional<fs::path> find_signature(const Plugin& plugin) {
  if (fs::path beside = signature_file(plugin); is_file(beside)) return beside;
  std::error_code error;
  fs::path resolved = fs::canonical(signed_path(plugin), error) += ".sig";
  if (!error && is_file(resolved)) return resolved;
  return std::nullopt;
}

void check_signed_size(const Plugin& plugin) {
  const std::uint64_t bytes = file_status(plugin.location()).value_or(FileStatus{}).bytes;
  if (bytes <= max_signed_bytes) return;
  fail(Code::bad_plugin, "it has {} bytes, but the limit for a signed plugin is {}", bytes,
       max_signed_bytes);
}

std::string signed_message(const Plugin& frozen) {
  if (frozen.needs_compiling()) {
    std::string message(source_message_start);
    for (const auto& [file, sum] : frozen.locked()) message += text("{}  {}{}", sum, file, '\0');
    return message;
  }
  check_signed_size(frozen);
  std::string library = read_file(frozen.location(), max_signed_bytes);
  if (sha256(library) != frozen.locked().begin()->second) {
    fail(Code::bad_plugin, "its file has changed since it was found");
  }
  return library;
}

PublicKey signer_of(const Plugin& frozen, std::span<const TrustedKey> keys) {
  const std::optional<fs::path> file = find_signature(frozen);
  if (!file) {
    fail(Code::bad_plugin, "it is not signed: plugins.trust needs a signature, and there is no {}",
         signature_file(frozen).native());
  }
  const std::string signature = read_signature_file(*file);
  const std::string message = signed_message(frozen);
  std::vector<std::string> tried;
  for (const TrustedKey& trusted : keys) {
    if (trusted.key.has_signed(message, signature)) return trusted.key;
    if (tried.empty() || tried.back() != trusted.file) tried.push_back(trusted.file);
  }
  if (!frozen.needs_compiling() && fails_its_checksum(message)) {
    fail(Code::bad_plugin,
         "it has changed since it was signed: its signature {} doesn't match, nor does its own "
         "checksum",
         file->native());
  }
  fail(Code::bad_plugin,
       "its signature {} doesn't match: it has changed since it was signed, or the key that signed "
       "it is not a trusted one ({})",
       file->native(), tried.empty() ? "none can be read" : join(tried, ", "));
}

}  // namespace kerndock::registry
