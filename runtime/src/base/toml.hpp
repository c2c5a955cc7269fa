#pragma once

// TOML as manifests and config files need it: every value knows its line, and every complaint
// names the file, the line and the key.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/error.hpp"

namespace kerndock {

inline constexpr std::size_t max_toml_bytes = std::size_t{1} << 20;
inline constexpr int max_nesting = 64;

class TomlValue {
 public:
  enum class Kind { table, array, string, integer, real, boolean, date };

  /// `origin` names the text in messages, and `code` is what every complaint about it carries.
  static TomlValue parse(std::string_view source, const std::string& origin, Code code,
                         std::size_t limit = max_toml_bytes);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int line() const { return line_; }
  /// The key that it stands under. An array's items have the array's.
  [[nodiscard]] const std::string& key() const { return *key_; }

  // Each of these throws if the value is of another kind.
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] std::int64_t integer() const;
  /// An integer or a real.
  [[nodiscard]] double number() const;
  [[nodiscard]] bool boolean() const;
  /// A date, a time or both, as text.
  [[nodiscard]] const std::string& date() const;
  /// A table's members, in the order of the file.
  [[nodiscard]] std::span<const TomlValue> members() const;
  [[nodiscard]] std::span<const TomlValue> items() const;

  /// An array's items, or any other value as a list of one.
  [[nodiscard]] std::span<const TomlValue> one_or_more() const;
  /// A string, or an array of them.
  [[nodiscard]] std::vector<std::string> strings() const;

  /// A table's member, or null.
  [[nodiscard]] const TomlValue* find(std::string_view key) const;
  /// A table's member, which must be there.
  [[nodiscard]] const TomlValue& at(std::string_view key) const;
  /// Throws if a table has any other key, and names the nearest of these.
  void allow_only(std::initializer_list<std::string_view> keys) const;

  /// Throws unless a table's `version` is that.
  void check_version(int known) const;

  /// Throws `FILE:LINE: complaint`.
  [[noreturn]] void refuse(std::string_view complaint) const;

  /// Runs `action`, and blames any `Error` that it throws on this value's line.
  template <class Action>
  decltype(auto) blame(const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      refuse(error.what());
    }
  }

 private:
  friend class TomlReader;

  struct Origin {
    std::string name;
    Code code;
  };

  void expect(Kind kind) const;

  std::shared_ptr<const Origin> origin_;
  Kind kind_ = Kind::table;
  int line_ = 1;
  int column_ = 1;
  std::shared_ptr<const std::string> key_;
  std::string string_;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::vector<TomlValue> children_;
};

}  // namespace kerndock
