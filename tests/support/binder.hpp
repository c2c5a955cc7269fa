#pragma once

#include <memory>
#include <string>
#include <utility>

#include "bind/bind.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::test {

/// Binds calls to the kernel `p.k`, with no device. `keys` are its table, less `source`.
class Binder {
 public:
  explicit Binder(const std::string& keys)
      : manifest_(manifest::parse_manifest(
            "[plugin]\nname = 'p'\n[kernels.k]\nsource = 'k.cu'\n" + keys, "m")) {}

  template <class... Args>
  Binder& operator()(Args&&... args) {
    const auto erased = detail::erase_all(std::forward<Args>(args)...);
    bind::bind_call(manifest_.kernels[0], erased.launch, erased.arguments, {.sms = 10}, *call_);
    return *this;
  }

  /// The value of an extent, an integer parameter, or `block.x` and its like.
  std::int64_t operator[](std::string_view name) const {
    return call_->values.at(call_->signature->scope.find(name).value());
  }

  /// How many bytes of a buffer the kernel may reach.
  [[nodiscard]] std::int64_t bytes(std::string_view name) const {
    return call_->bound.at(call_->signature->find(name)->index).bytes;
  }

  [[nodiscard]] std::string grid() const {
    return schema::spell_axes(call_->axes(schema::slot::grid));
  }
  [[nodiscard]] std::string block() const {
    return schema::spell_axes(call_->axes(schema::slot::block));
  }
  [[nodiscard]] const bind::Call& call() const { return *call_; }

 private:
  manifest::Manifest manifest_;
  std::unique_ptr<bind::Call> call_ = std::make_unique<bind::Call>();
};

}  // namespace kerndock::test
