#pragma once

#include <memory>
#include <string>

#include "kerndock/export.hpp"

namespace kerndock {

struct Context;
class KernelEntry;
struct KernelSlot;

/// A kernel of one runtime, looked up once. It follows reloads. It may be shared between threads.
class KERNDOCK_API Kernel {
 public:
  /// Refers to no kernel. Using it is an error.
  Kernel() = default;

  /// The full name: `plugin.kernel`.
  [[nodiscard]] std::string name() const;
  /// The manifest's `doc`.
  [[nodiscard]] std::string doc() const;
  /// The parameters as the manifest spells them: `(f32 a, in f32 x[n], ...)`.
  [[nodiscard]] std::string signature() const;

 private:
  friend class Runtime;
  friend class Stream;

  Kernel(std::shared_ptr<Context> context, KernelSlot& slot);
  [[nodiscard]] std::shared_ptr<const KernelEntry> entry() const;

  std::shared_ptr<Context> context_;
  KernelSlot* slot_ = nullptr;
};

}  // namespace kerndock
