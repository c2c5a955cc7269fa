#pragma once

// `kerndock list`: the plugins on offer.

#include <string>
#include <vector>

#include "kerndock/config.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::tools {

/// A plugin as its manifest describes it.
struct Listing {
  manifest::Manifest manifest;
  std::string location;
};

/// The plugins on offer, in order of precedence. It opens no device, and runs none of their code.
std::vector<Listing> list_plugins(const Config& config);

}  // namespace kerndock::tools
