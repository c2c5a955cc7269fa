#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/device.hpp"
#include "base/interface.hpp"
#include "compile/jit.hpp"
#include "image/image.hpp"
#include "schema/manifest.hpp"

namespace kerndock {

/// A manifest, and a way to get at the code that it describes.
class Plugin : public Interface {
 public:
  Plugin(Manifest manifest, std::string location)
      : manifest_(std::move(manifest)), location_(std::move(location)) {}

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  /// Its path, or where else it came from.
  [[nodiscard]] const std::string& location() const { return location_; }

  /// The images made from `sources`. This is the first point at which its code may run. Any thread
  /// may call it, and a failure leaves nothing behind.
  virtual std::vector<Image> images(std::span<const std::string> sources, const DeviceInfo& device,
                                    const Jit& jit) = 0;

 private:
  Manifest manifest_;
  std::string location_;
};

}  // namespace kerndock
