#include "tools/sign.hpp"

#include <array>
#include <utility>

#include "base/encoding.hpp"
#include "base/fail.hpp"
#include "image/checksum.hpp"
#include "registry/discovery.hpp"
#include "registry/signature.hpp"

namespace kerndock::tools {
namespace {

PrivateKey read_private_key(const SignOptions& options) {
  std::optional<std::string> passphrase;
  if (!options.passphrase_file.empty()) {
    const std::string lines = read_text_file(options.passphrase_file, max_key_file_bytes);
    passphrase = lines.substr(0, lines.find('\n'));
  }
  std::string file = read_file(options.key, max_key_file_bytes);
  return with_context(options.key.native(),
                      [&] { return PrivateKey(std::move(file), passphrase); });
}

std::string signature_of(const registry::Plugin& plugin, const PrivateKey& key) {
  registry::check_signed_size(plugin);
  const std::string message = registry::signed_message(*plugin.frozen());
  if (!plugin.needs_compiling()) image::verify_checksum(ByteSource::of(message));
  return key.sign(message);
}

}  // namespace

SignReport sign_plugins(const SignOptions& options) {
  const PrivateKey key = read_private_key(options);
  SignReport report;
  std::vector<std::string> signatures;
  for (const fs::path& path : options.plugins) {
    const std::unique_ptr<registry::Plugin> plugin = registry::read_plugin_at(path);
    signatures.push_back(with_context(path.native(), [&] { return signature_of(*plugin, key); }));
    report.files.push_back(registry::signature_file(*plugin));
  }
  for (std::size_t i = 0; i < signatures.size(); ++i) {
    overwrite_file(report.files[i], std::array{std::string_view(signatures[i])});
  }
  return report;
}

}  // namespace kerndock::tools
