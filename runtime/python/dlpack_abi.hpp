#pragma once

// The structs of DLPack 1, whose header is newer than the one that distributions ship.

#include <dlpack/dlpack.h>

#include <cstdint>

namespace kerndock::python {

struct VersionedTensor {
  static constexpr const char* capsule = "dltensor_versioned";
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t is_a_copy = 2;

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* manager_ctx = nullptr;
  void (*deleter)(VersionedTensor*) = nullptr;
  std::uint64_t flags = 0;
  DLTensor dl_tensor{};
};

inline constexpr const char* unversioned_capsule = "dltensor";

/// A library's functions for reading its arrays without running Python. They return 0, or else
/// have set an exception.
struct ExchangeApi {
  static constexpr const char* capsule = "dlpack_exchange_api";

  std::uint32_t major;
  std::uint32_t minor;
  const void* older_version;
  const void* allocate;
  const void* export_managed;
  const void* import_managed;
  int (*describe)(void* array, DLTensor* tensor);
  int (*current_stream)(DLDeviceType kind, std::int32_t device, void** stream);
};

}  // namespace kerndock::python
