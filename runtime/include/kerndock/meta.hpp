#pragma once

// What a manifest says for the host's sake alone, such as a label or a licence.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kerndock {

/// A value of TOML, or nothing. A date is its text. Asking for what it isn't gives nothing, so
/// `kernel.meta["ui"]["label"].text().value_or(kernel.name)` is safe with anyone's plugin.
struct Meta {
  using List = std::vector<Meta>;
  /// In the manifest's order.
  using Table = std::vector<std::pair<std::string, Meta>>;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> value{};

  [[nodiscard]] bool has_value() const { return value.index() != 0; }

  [[nodiscard]] std::optional<bool> boolean() const { return copy_of<bool>(); }
  [[nodiscard]] std::optional<std::int64_t> integer() const { return copy_of<std::int64_t>(); }
  /// An integer is a number too.
  [[nodiscard]] std::optional<double> number() const {
    const auto* whole = std::get_if<std::int64_t>(&value);
    return whole != nullptr ? static_cast<double>(*whole) : copy_of<double>();
  }
  [[nodiscard]] std::optional<std::string> text() const { return copy_of<std::string>(); }

  [[nodiscard]] std::span<const Meta> items() const {
    const auto* list = std::get_if<List>(&value);
    return list != nullptr ? *list : std::span<const Meta>();
  }
  [[nodiscard]] std::span<const std::pair<std::string, Meta>> members() const {
    const auto* table = std::get_if<Table>(&value);
    return table != nullptr ? *table : std::span<const std::pair<std::string, Meta>>();
  }
  /// A table's member.
  [[nodiscard]] const Meta& operator[](std::string_view key) const {
    static const Meta nothing;
    for (const auto& member : members()) {
      if (member.first == key) return member.second;
    }
    return nothing;
  }

 private:
  template <class T>
  [[nodiscard]] std::optional<T> copy_of() const {
    const T* held = std::get_if<T>(&value);
    return held != nullptr ? std::optional(*held) : std::nullopt;
  }
};

}  // namespace kerndock
