#pragma once

#include <string>
#include <vector>

#include "kerndock/config.hpp"
#include "schema/manifest.hpp"

namespace kerndock {

/// A plugin as its manifest describes it.
struct Listing {
  Manifest manifest;
  std::string location;
};

/// The plugins on offer, in order of precedence. It opens no device, and runs none of their code.
std::vector<Listing> list_plugins(const Config& config);

}  // namespace kerndock
