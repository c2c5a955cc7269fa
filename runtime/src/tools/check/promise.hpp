#pragma once

// Holding a launch to its kernel's `pointwise`.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kerndock::tools::check {

class Promise {
 public:
  struct Breach {
    std::string buffer;
    std::int64_t element = 0;
    std::int64_t owner = 0;  ///< The index in the grid of the thread that may touch it.
  };

  /// `run` is in elements.
  void watch(std::string name, std::span<const std::byte> memory, std::size_t element_size,
             std::int64_t run) {
    buffers_.push_back({std::move(name), memory, element_size, run});
  }
  [[nodiscard]] bool empty() const { return buffers_.empty(); }

  /// For an access by the thread with that index, among that many in the grid.
  [[nodiscard]] std::optional<Breach> find_breach(std::span<const std::byte> touched,
                                                  std::int64_t thread, std::int64_t threads) const;

 private:
  struct Buffer {
    std::string name;
    std::span<const std::byte> memory;
    std::size_t element_size;
    std::int64_t run;
  };

  std::vector<Buffer> buffers_;
};

}  // namespace kerndock::tools::check
