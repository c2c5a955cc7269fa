#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "bind/binding.hpp"
#include "manifest/manifest.hpp"
#include "schema/geometry.hpp"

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
    // A binding is kept while it fits, as a stream would keep it.
    if (!binding_ || !binding_->fits(erased.arguments)) {
      binding_.emplace(manifest_.kernels[0], erased.arguments, bind::Settings{.sms = 10});
    }
    binding_->bind(erased.launch, erased.arguments);
    return *this;
  }

  /// The value of an extent, an integer parameter, or `block.x` and its like.
  std::int64_t operator[](std::string_view name) const {
    return call().values.at(call().signature->scope.find(name).value());
  }

  /// How many bytes of a buffer the kernel may reach.
  [[nodiscard]] std::int64_t bytes(std::string_view name) const {
    return call().bound.at(call().signature->find(name)->index).bytes;
  }

  /// The bytes of any other scalar.
  template <class T>
  [[nodiscard]] T scalar(std::size_t parameter) const {
    T value{};
    std::memcpy(&value, &call().values.at(call().signature->parameters.at(parameter).word),
                sizeof value);
    return value;
  }

  [[nodiscard]] std::string grid() const {
    return schema::spell_axes(call().axes(schema::slot::grid));
  }
  [[nodiscard]] std::string block() const {
    return schema::spell_axes(call().axes(schema::slot::block));
  }
  [[nodiscard]] const bind::Call& call() const { return binding_->call(); }

 private:
  manifest::Manifest manifest_;
  std::optional<bind::Binding> binding_;
};

}  // namespace kerndock::test
