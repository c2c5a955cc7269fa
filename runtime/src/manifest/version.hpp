#pragma once

// A plugin's version, and the ranges that `requires` and `plugins.versions` ask for.

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::manifest {

/// Of a version, and of a range.
inline constexpr std::size_t max_version_length = 256;

/// One to three numbers, with the `-pre.release` and `+build` of Semantic Versioning, and its
/// order. A number that is left out counts as 0.
class Version {
 public:
  static std::optional<Version> parse(std::string_view spelling);

  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  friend class VersionRange;

  std::array<std::int64_t, 3> numbers_{};
  std::size_t given_ = 0;  ///< How many of the numbers were spelled.
  std::vector<std::string> pre_release_;
};

/// Conditions that must all hold, such as `>=1.0, <2`. A version with fewer than three numbers
/// stands for all that start so, and no operator means `=`: `1.2` is any 1.2.x.
class VersionRange {
 public:
  /// Throws if it can't be read.
  explicit VersionRange(std::string_view spelling);

  /// Never true of text that is not a version, even for `*`.
  [[nodiscard]] bool admits(std::string_view version) const;
  /// Whether it is `*`, which sets no condition.
  [[nodiscard]] bool is_any() const { return conditions_.empty(); }
  [[nodiscard]] const std::string& spelling() const { return spelling_; }

 private:
  /// A version must be from `first` and before `end`, or else must not be.
  struct Condition {
    std::optional<Version> first{};
    std::optional<Version> end{};
    bool excludes = false;
  };

  static std::optional<Condition> parse_condition(std::string_view spelling);
  /// The lowest version above all that share the first `count` numbers of this one.
  static Version after_numbers(Version version, std::size_t count);
  /// The lowest version above all that this one stands for.
  static Version after(Version version);

  std::string spelling_;
  std::vector<Condition> conditions_;
};

}  // namespace kerndock::manifest
