#include "registry/kernel_tuning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "base/fail.hpp"
#include "registry/tuned_code.hpp"

namespace kerndock::registry {
namespace {

/// Throws if the entry can't be used.
manifest::Manifest usable_manifest(const config::TunedEntry& entry, const LoadedPlugin& plugin) {
  manifest::Manifest configured = manifest_for(entry, plugin.plugin());
  plugin.check_has_code_of(configured.kernels.front(), entry.arch);
  return configured;
}

/// How many times over two sizes differ. Distances multiply.
double ratio_between(std::int64_t a, std::int64_t b) {
  const double x = std::abs(static_cast<double>(a)) + 1;
  const double y = std::abs(static_cast<double>(b)) + 1;
  return std::max(x, y) / std::min(x, y);
}

}  // namespace

std::string why_passed_over(const config::TunedEntry& entry, const LoadedPlugin& plugin) try {
  std::ignore = usable_manifest(entry, plugin);
  return "";
} catch (const Error& error) {
  return error.what();
}

void KernelTuning::attach(LoadedPlugin& plugin, const std::shared_ptr<ShapesLog>& shapes) {
  for (KernelEntry& kernel : plugin.kernels()) {
    const schema::KernelSchema& schema = kernel.schema;
    const auto can_tune = [&](const schema::Variant& variant) { return schema.can_tune(variant); };
    const bool is_noted = shapes && std::ranges::any_of(schema.signatures[0].variants, can_tune);
    if (!schema.is_launched()) continue;
    if (is_noted ||
        std::ranges::count(plugin.tuned(), schema.full_name, &config::TunedEntry::kernel) != 0) {
      kernel.tuning = std::make_shared<KernelTuning>(kernel, shapes);
    }
  }
}

void KernelTuning::add_option(const config::TunedEntry& entry, std::deque<Option>& options) {
  manifest::Manifest configured = usable_manifest(entry, kernel_.plugin);
  const std::string& function = entry.choice.function;
  const Configuration& configuration = configured.kernels.front().choice.value().configuration;
  Chosen chosen;
  if (configuration != Configuration{schema::defaults_of(kernel_.schema.constants)}) {
    chosen.kernel = &kernel_.plugin.adopt(std::move(configured));
    chosen.signature = chosen.kernel->schema.signature_with(function);
  }
  const schema::Signature& signature = *kernel_.schema.signature_with(function);
  Option& option = options.emplace_back(
      entry, &*std::ranges::find(signature.variants, function, &schema::Variant::symbol), chosen);
  for (const auto& [name, size] : entry.sizes) {
    option.sizes.emplace_back(signature.scope.find(name).value(), size);
  }
}

std::deque<KernelTuning::Option>& KernelTuning::options_on(const backend::Device& device) {
  auto* const first = first_.load(std::memory_order_acquire);
  if (first != nullptr && first->first == &device) return first->second;
  std::unique_lock lock(mutex_);
  const auto [known, is_new] = options_.try_emplace(&device);
  std::deque<Option>& options = known->second;
  if (!is_new) return options;

  std::vector<std::string> stale;
  // Another model of the same architecture stands in for a function that this one has nothing for.
  for (const bool is_own_model : {true, false}) {
    for (const config::TunedEntry& entry : kernel_.plugin.tuned()) {
      const auto outranks = [&](const Option& option) {
        return !is_own_model && option.entry.device == device.info().model &&
               option.entry.choice.function == entry.choice.function;
      };
      if (entry.kernel != kernel_.schema.full_name || entry.arch != device.info().target() ||
          (entry.device == device.info().model) != is_own_model ||
          std::ranges::any_of(options, outranks)) {
        continue;
      }
      try {
        add_option(entry, options);
      } catch (const Error& error) {
        stale.push_back(text("{}: {}", entry.origin, error.what()));
      }
    }
  }
  if (options_.size() == 1) first_.store(&*known, std::memory_order_release);
  lock.unlock();
  if (!stale.empty()) {
    kernel_.plugin.log().warn("passing over {} of {} that {} stale or can't be used; at {}",
                              counted(std::ssize(stale), "tuned choice"), kernel_.schema.full_name,
                              stale.size() == 1 ? "is" : "are", stale.front());
  }
  return options;
}

/// Returns whether it can be used.
bool KernelTuning::load(Option& option, backend::Device& device) {
  if (option.is_broken.load(std::memory_order_relaxed)) return false;
  if (option.chosen.kernel == nullptr) return true;
  const schema::Signature& signature = *option.chosen.signature;
  const std::size_t place = option.own->index - signature.variants.front().index;
  try {
    option.chosen.kernel->callable(device, signature, signature.variants[place]);
    return true;
  } catch (const Error& error) {
    if (error.code() == Code::interrupted) throw;
    if (!option.is_broken.exchange(true)) {
      kernel_.plugin.log().warn("passing over the tuned choice at {}, which can't be loaded: {}",
                                option.entry.origin, error.what());
    }
    return false;
  }
}

KernelTuning::Chosen KernelTuning::choose(const bind::Call& call, backend::Device& device) {
  if (shapes_ && kernel_.schema.can_tune(*call.variant)) shapes_->note(call);
  Option* nearest = nullptr;
  double least = std::numeric_limits<double>::infinity();
  for (Option& option : options_on(device)) {
    if (option.own != call.variant) continue;
    double distance = 1;
    for (const auto& [slot, size] : option.sizes) {
      distance *= ratio_between(size, call.values[slot]);
    }
    if (distance >= least) continue;
    const auto is_same = [&](const auto& size) { return size.second == call.values[size.first]; };
    if (option.entry.is_exact && !std::ranges::all_of(option.sizes, is_same)) continue;
    least = distance;
    nearest = &option;
  }
  return nearest != nullptr && load(*nearest, device) ? nearest->chosen : Chosen{};
}

void KernelTuning::load_all(backend::Device& device) {
  for (Option& option : options_on(device)) load(option, device);
}

}  // namespace kerndock::registry
