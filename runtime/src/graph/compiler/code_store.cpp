#include "graph/compiler/code_store.hpp"

#include <mutex>
#include <vector>

#include "base/hash.hpp"
#include "base/interruption.hpp"
#include "ptx/print.hpp"

namespace kerndock::graph {

std::string CodeStore::cubin_of(const std::string& source, const std::string& sum,
                                const std::string& name, const backend::Device& device) const {
  if (std::optional<std::string> cached = cache_.find(sum)) return std::move(*cached);
  const std::string label = text("{}: {} code for a graph", name, device.info().target());
  log_.info("compiling {}", label);
  std::string cubin = device.assemble(source);
  cache_.store(sum, label, cubin);
  return cubin;
}

std::shared_ptr<const RewrittenKernel> CodeStore::load(const ptx::Excerpt& code,
                                                       const std::string& name, bool waits_first,
                                                       backend::Device& device) {
  check_interruption();
  const backend::DeviceInfo& info = device.info();
  const std::string source = ptx::print(code.module);
  const std::string sum = sha256(text("{} by {}\n{}", info.target(), info.driver, source));
  const std::string key = text("{} {} {:d} {}", sum, info.name, waits_first, name);
  if (const std::lock_guard lock(mutex_); entries_.contains(key)) {
    entries_[key].last_use = ++uses_;
    return entries_[key].kernel;
  }

  image::Image image{image::ImageKind::cubin, name, info.target()};
  image.symbols.push_back({.name = name, .device_name = code.kernel().name});
  image.own(cubin_of(source, sum, name, device));
  check_interruption();
  drop_unused();
  const auto made = std::make_shared<RewrittenKernel>();
  made->module = device.load({&image, 1});
  made->function = made->module->function(image.symbols.front(), name, false);
  made->function->waits_first = waits_first;
  const std::lock_guard lock(mutex_);
  return entries_.try_emplace(key, Entry{made, ++uses_}).first->second.kernel;
}

// Many go at once, so that the device is seldom waited for.
void CodeStore::drop_unused() {
  constexpr std::size_t most_unused = 256;
  std::vector<decltype(entries_)::node_type> dropped;  // They end once the lock is released.
  const std::lock_guard lock(mutex_);
  std::map<std::uint64_t, std::string> unused;
  for (const auto& [key, entry] : entries_) {
    if (entry.kernel.use_count() == 1) unused[entry.last_use] = key;
  }
  if (unused.size() < most_unused) return;
  for (; unused.size() > most_unused / 2; unused.erase(unused.begin())) {
    dropped.push_back(entries_.extract(unused.begin()->second));
  }
}

}  // namespace kerndock::graph
