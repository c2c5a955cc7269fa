#pragma once

// `kerndock sign`: for deployments that load only what a key of theirs has signed.

#include <vector>

#include "base/file.hpp"

namespace kerndock::tools {

struct SignOptions {
  /// Libraries, and source plugins' folders.
  std::vector<fs::path> plugins;
  fs::path key;
  /// Its first line decrypts the key. Empty for none.
  fs::path passphrase_file;
};

struct SignReport {
  std::vector<fs::path> files;
};

/// Writes `PLUGIN.sig` for each, or for none if one can't be signed. It runs no plugin's code.
SignReport sign_plugins(const SignOptions& options);

}  // namespace kerndock::tools
