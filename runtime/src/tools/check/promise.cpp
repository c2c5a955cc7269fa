#include "tools/check/promise.hpp"

#include "ptx/analysis/affine.hpp"

namespace kerndock::tools::check {

std::optional<Promise::Breach> Promise::find_breach(std::span<const std::byte> touched,
                                                    std::int64_t thread,
                                                    std::int64_t threads) const {
  for (const auto& [name, memory, element_size, run] : buffers_) {
    const std::uint64_t start = reinterpret_cast<std::uintptr_t>(touched.data()) -
                                reinterpret_cast<std::uintptr_t>(memory.data());
    for (std::uint64_t at = start; at < memory.size() && at - start < touched.size(); ++at) {
      const auto element = static_cast<std::int64_t>(at / element_size);
      const std::int64_t owner = ptx::owner_of(element, run, threads);
      if (owner != thread) return Breach{name, element, owner};
    }
  }
  return std::nullopt;
}

}  // namespace kerndock::tools::check
