#pragma once

// `kerndock config`, `lock` and `doctor`.

#include <string>
#include <vector>

#include "config/settings.hpp"
#include "registry/lock.hpp"
#include "schema/geometry.hpp"

namespace kerndock::tools {

struct LockReport {
  fs::path file;
  registry::Lock lock;
  std::vector<std::string> warnings;
};

/// Writes `output`, or else the config's lock file. It runs no plugin's code.
LockReport lock_plugins(const Config& config, const fs::path& output);

struct DoctorReport {
  struct Device {
    backend::DeviceInfo info;
    schema::Limits limits;
    MemoryStats memory;
  };
  struct Plugin {
    std::string name;
    std::string version;
    std::string location;
    registry::Standing standing = registry::Standing::own;
    std::size_t kernels = 0;
    /// Why some can't run, and what to do.
    std::vector<std::string> problems{};
  };

  std::string driver;
  std::string nvrtc;
  std::string nvjitlink;
  std::string cache;
  std::vector<Device> devices;
  std::string chosen;  ///< The deployment's device. Empty if that can't be opened.
  std::vector<Plugin> plugins;
  /// What may come to be in its way.
  std::vector<std::string> notes;
  /// What keeps the deployment from running.
  std::vector<std::string> problems;

  [[nodiscard]] bool failed() const { return !problems.empty(); }
};

/// It loads every kernel that the deployment admits.
DoctorReport diagnose(const Config& config);

}  // namespace kerndock::tools
