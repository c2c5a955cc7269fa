#pragma once

// The calls that a kernel is checked with: its examples, and seeded ones.

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "manifest/manifest.hpp"
#include "tools/check/case.hpp"
#include "tools/check/maker.hpp"

namespace kerndock::tools::check {

struct Cases {
  std::vector<Case> list;
  /// What they leave out, and why.
  std::vector<std::string> skipped;
};

/// At awkward sizes, some with gaps and some with nulls.
UsualCalls add_seeded_cases(Maker& maker, const schema::Signature& signature, Cases& cases);

/// The manifest's examples, then seeded cases at awkward sizes. `folder` holds the examples' files.
/// A kernel that has a `choice` gets only those for its function.
Cases make_cases(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
                 const fs::path& folder, std::uint64_t seed);

}  // namespace kerndock::tools::check
