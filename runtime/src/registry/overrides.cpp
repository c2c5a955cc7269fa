#include "registry/overrides.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "config/settings.hpp"

namespace kerndock::registry {

void check_override(const KernelOverride& tuning, const schema::KernelSchema& kernel) {
  for (const schema::Variant& variant : kernel.signatures.front().variants) {
    if (kernel.is_launched() && (!variant.declares_block || variant.tunable)) continue;
    fail(Code::bad_config, "{}'s schema fixes its block, and doesn't say tunable = true",
         kernel.full_name);
  }
  const schema::Limits limits;
  const std::array block{tuning.block.x, tuning.block.y, tuning.block.z};
  const bool fits =
      std::equal(block.begin(), block.end(), limits.block.begin(),
                 [](std::int64_t size, std::int64_t limit) { return size >= 1 && size <= limit; });
  if (fits && block[0] * block[1] * block[2] <= limits.threads) return;
  fail(Code::bad_config, "{} can't have a block of {}: the limits are {} and {} threads",
       kernel.full_name, schema::spell_axes(block), schema::spell_axes(limits.block),
       limits.threads);
}

std::vector<KernelOverride> overrides_for(const schema::KernelSchema& kernel, const Overrides& all,
                                          const Log& log) {
  std::vector<KernelOverride> own;
  for (auto [at, end] = all.equal_range(kernel.full_name); at != end; ++at) {
    try {
      check_override(at->second, kernel);
      own.push_back(at->second);
    } catch (const Error& error) {
      log.warn("passing over {}: {}", config::key_of(at->second), error.what());
    }
  }
  return own;
}

Launch tuned(Launch launch, std::span<const KernelOverride> overrides,
             const backend::DeviceInfo& device) {
  if (launch.block.axes != 0) return launch;
  for (const KernelOverride& tuning : overrides) {
    const std::optional<image::Target> target = image::Target::parse(tuning.arch);
    const bool is_its =
        (target ? image::Target{target->arch}.name() : tuning.arch) == device.target();
    if (is_its || (tuning.arch.empty() && launch.block.axes == 0)) launch.block = tuning.block;
  }
  return launch;
}

}  // namespace kerndock::registry
