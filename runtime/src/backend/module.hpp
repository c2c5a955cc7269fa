#pragma once

// Code that is loaded on a device.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/interface.hpp"
#include "image/image.hpp"
#include "schema/geometry.hpp"

namespace kerndock::backend {

class Global;

/// A kernel that is ready to launch. Its module must outlive it. Any thread may use it.
class Function : public Interface {
 public:
  std::string name;  ///< What messages call the kernel.
  schema::Limits limits;
  /// These two are known only if they were asked for; and the offsets, only on a GPU.
  std::vector<std::uint32_t> parameter_sizes;
  std::vector<std::uint64_t> parameter_offsets;
  /// Whether, when it is watched, it checks its accesses to memory.
  bool checks_accesses = false;
  bool is_isolated = false;  ///< It stands for one in a worker.
  /// Its code starts by waiting for the kernels that it follows, so a graph may launch it before
  /// they have finished. It then follows only kernels, and none that is cooperative.
  bool waits_first = false;

  /// Readies it for launches that are within `limits`, and have shared memory or are cooperative.
  /// Refuses those that only the device can tell it can't run.
  virtual void prepare_for(const schema::Geometry& geometry) const = 0;
  /// How many blocks of that size one multiprocessor runs at once.
  [[nodiscard]] virtual int resident_blocks(int threads, std::size_t shared) const = 0;
  /// For each thread: its local arrays, and the registers that it spills.
  [[nodiscard]] virtual std::size_t local_bytes() const { return 0; }
};

/// One image, loaded on a device. Any thread may use it.
class Module : public Interface {
 public:
  [[nodiscard]] virtual const image::Image& image() const = 0;
  /// `name` is what messages call the kernel. To ask for its parameters may upset a debugger.
  virtual std::unique_ptr<Function> function(const image::Symbol& symbol, const std::string& name,
                                             bool with_parameters) = 0;
  /// Whether its kernels might pass data to each other through variables, were they run side by
  /// side.
  [[nodiscard]] virtual bool has_writable_globals() const = 0;
  virtual std::unique_ptr<Global> global(const image::Symbol& symbol) = 0;
};

}  // namespace kerndock::backend
