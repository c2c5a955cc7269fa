#pragma once

// A plugin's signature: where it lies, what it covers, and whether a trusted key made it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ed25519.hpp"
#include "registry/plugin.hpp"

namespace kerndock::registry {

/// Ed25519 needs all of a message in memory.
inline constexpr std::uint64_t max_signed_bytes = std::uint64_t{2} << 30;
inline constexpr std::size_t max_trusted_keys = 64;

struct TrustedKey {
  PublicKey key;
  std::string file;
};

/// `PLUGIN.sig`, beside the library or the folder as it was named.
fs::path signature_file(const Plugin& plugin);
/// That, or else the one beside what a link leads to, if either is there.
std::optional<fs::path> find_signature(const Plugin& plugin);

/// Throws if it is too large to be signed. It reads nothing.
void check_signed_size(const Plugin& plugin);
/// What is signed: a library's bytes, or a list of a source plugin's sums. Either stands for just
/// the bytes that `frozen` can load.
std::string signed_message(const Plugin& frozen);

/// Throws, with the cause, unless one of `keys` signed it.
PublicKey signer_of(const Plugin& frozen, std::span<const TrustedKey> keys);

}  // namespace kerndock::registry
