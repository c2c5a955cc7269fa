#pragma once

// Rewritten kernels: assembled through the cache, loaded, and shared by the graphs that need them.

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "backend/device.hpp"
#include "base/fork.hpp"
#include "compile/cache.hpp"
#include "ptx/rewrite/excerpt.hpp"

namespace kerndock::graph {

struct RewrittenKernel {
  std::unique_ptr<backend::Module> module;
  std::unique_ptr<backend::Function> function;
};

/// Any thread may use it. To unload code waits for the whole device, so what no graph needs any
/// more stays until there is too much of it, and is unloaded by whoever loads more.
class CodeStore {
 public:
  /// Both must outlive it.
  CodeStore(const compile::Cache& cache, const Log& log) : cache_(cache), log_(log) {}

  /// `name` is what messages call it.
  std::shared_ptr<const RewrittenKernel> load(const ptx::Excerpt& code, const std::string& name,
                                              bool waits_first, backend::Device& device);

 private:
  struct Entry {
    std::shared_ptr<const RewrittenKernel> kernel;
    std::uint64_t last_use = 0;
  };

  [[nodiscard]] std::string cubin_of(const std::string& source, const std::string& sum,
                                     const std::string& name, const backend::Device& device) const;
  void drop_unused();

  const compile::Cache& cache_;
  const Log& log_;
  ForkSafeMutex mutex_;
  std::map<std::string, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace kerndock::graph
