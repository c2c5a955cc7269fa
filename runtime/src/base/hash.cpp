#include "base/hash.hpp"

// OpenSSL's newer interface loads its configuration and providers on first use, which takes longer
// than all the rest of a hit in the cache.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>

#include "base/text.hpp"

namespace kerndock {

std::string sha256(std::string_view bytes) {
  SHA256_CTX state;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &state);
  std::string digits;
  for (const unsigned char byte : digest) digits += text("{:02x}", byte);
  return digits;
}

}  // namespace kerndock
