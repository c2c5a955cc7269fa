#include "base/hash.hpp"

// OpenSSL's newer interface loads its configuration and providers on first use, which takes longer
// than all the rest of a hit in the cache.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace kerndock {

std::string sha256(std::string_view bytes) { return sha256(ByteSource::of(bytes)); }

std::string sha256(const ByteSource& bytes) {
  // Small enough that each piece reuses the last one's memory. New pages cost more than the sum.
  constexpr std::uint64_t piece_size = 32768;
  SHA256_CTX state;
  SHA256_Init(&state);
  for (std::uint64_t at = 0; at < bytes.size; at += piece_size) {
    const std::string piece = bytes.read(at, std::min(piece_size, bytes.size - at));
    SHA256_Update(&state, piece.data(), piece.size());
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), &state);
  std::string digits;
  for (const unsigned char byte : digest) digits += text("{:02x}", byte);
  return digits;
}

}  // namespace kerndock
