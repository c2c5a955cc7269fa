#pragma once

// A plugin's code, as the rest of the runtime sees it. kerndock/plugin.h describes each field.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/launch_rules.hpp"
#include "kerndock/plugin.h"

namespace kerndock::image {

enum class ImageKind : std::uint32_t {
  cubin = KERNDOCK_IMAGE_CUBIN,
  ptx = KERNDOCK_IMAGE_PTX,
  cpu = KERNDOCK_IMAGE_CPU,
  host = KERNDOCK_IMAGE_HOST,
  /// Not of the ABI: a whole plugin library, for a worker to open. Its `source` is the file's name.
  unopened = UINT32_MAX,
};

/// What a kernel that was translated from PTX needs of its launches on the CPU.
struct CpuOutline {
  std::uint32_t static_shared = 0;
  LaunchRules rules{};
};

struct Symbol {
  std::string name;
  std::optional<std::vector<std::uint32_t>> parameter_sizes{};
  std::vector<std::uint32_t> target_alignments{};
  std::string device_name{};
  kerndock_cpu_kernel* cpu_kernel = nullptr;
  void* (*cpu_global)(std::uint64_t* bytes) = nullptr;
  kerndock_host_function* host_function = nullptr;
  std::optional<CpuOutline> cpu_outline{};
  std::string absent_because{};
  std::string from_source_because{};

  [[nodiscard]] bool is_global() const { return name.starts_with('@'); }
};

struct Image {
  ImageKind kind = ImageKind::cubin;
  std::string source{};
  std::string target{};
  /// PTX has a NUL just past the end of this.
  std::string_view data{};
  std::string absent_because{};
  std::vector<Symbol> symbols{};
  /// Keeps `data` and the symbols' functions alive.
  std::shared_ptr<const void> owner{};
  std::optional<std::string> assembled_with{};

  [[nodiscard]] bool is_for_gpu() const {
    return kind == ImageKind::cubin || kind == ImageKind::ptx;
  }
  /// False if it is absent, or all of its symbols are.
  [[nodiscard]] bool has_code() const;
  /// Whether `cubin` is known to have been assembled from this.
  [[nodiscard]] bool is_origin_of(const Image& cubin) const {
    return kind == ImageKind::ptx && assembled_with && cubin.kind == ImageKind::cubin &&
           source == cubin.source && target == cubin.target;
  }
  /// The symbol called `name`, or null.
  [[nodiscard]] const Symbol* find(std::string_view name) const;
  /// `sm_90 cubin`, `sm_90 PTX`, `CPU code` or `host code`.
  [[nodiscard]] std::string label() const;
  /// Makes `bytes` the image's data, and keeps them.
  void own(std::string bytes);
};

/// Without the `$2` that linking adds to a static name if another file has that too.
std::string_view before_linking(std::string_view name);

/// `ns::fill(float*, int)` for its mangled name. Any other name is returned as it is.
std::string demangle(const std::string& name);

}  // namespace kerndock::image
