#pragma once

// Ed25519 signatures, with keys in the PEM files that OpenSSL writes.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock {

inline constexpr std::size_t signature_bytes = 64;
inline constexpr std::size_t max_key_file_bytes = std::size_t{64} << 10;

struct PublicKey {
  std::string bytes;

  /// The one or more keys in a file's bytes. Throws if it holds anything else in PEM.
  static std::vector<PublicKey> parse(std::string file);

  [[nodiscard]] bool has_signed(std::string_view message, std::string_view signature) const;
  bool operator==(const PublicKey&) const = default;
};

class PrivateKey {
 public:
  /// From a file's bytes. It never prompts: an encrypted key needs `passphrase`.
  PrivateKey(std::string file, const std::optional<std::string>& passphrase);

  [[nodiscard]] std::string sign(std::string_view message) const;

 private:
  std::string seed_;
};

}  // namespace kerndock
