#pragma once

// An entrant's code, loaded as a plugin of its own.

#include <cstdint>

#include "kerndock/config.hpp"
#include "kerndock/stream.hpp"
#include "manifest/space.hpp"
#include "registry/loaded_plugin.hpp"
#include "tuning/protocol.hpp"

namespace kerndock::tuner {

struct Loaded {
  Kernel handle{};
  registry::KernelEntry* kernel = nullptr;  ///< The handle keeps it.
  std::uint32_t number = 0;                 ///< As `tuning::News` has it.
};

/// For a runtime that offers nothing else.
Config config_for(const tuning::Setup& setup);

inline const manifest::Manifest& manifest_of(const Loaded& entrant) {
  return entrant.kernel->plugin.plugin().manifest();
}

/// Offers it on the stream's runtime, in place of the last, whose handle stays usable.
Loaded load(const tuning::Entrant& entrant, std::uint32_t number, const manifest::Space& space,
            const Stream& stream);

}  // namespace kerndock::tuner
