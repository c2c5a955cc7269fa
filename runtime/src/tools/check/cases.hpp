#pragma once

// The calls that a kernel is checked with: its examples, and seeded ones.

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "manifest/manifest.hpp"
#include "tools/check/case.hpp"

namespace kerndock::tools::check {

struct Cases {
  std::vector<Case> list;
  /// What they leave out, and why.
  std::vector<std::string> skipped;
};

/// The manifest's examples, then seeded cases at awkward sizes. `folder` holds the examples' files.
Cases make_cases(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
                 const fs::path& folder, std::uint64_t seed);

}  // namespace kerndock::tools::check
