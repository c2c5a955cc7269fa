#include "manifest/version.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::manifest {
namespace {

/// A time to the second, as in `20261230100142`, fits.
constexpr std::size_t max_version_digits = 18;
/// The pre-release that comes before every other.
constexpr std::string_view first_pre_release = "0";

bool is_all_digits(std::string_view part) {
  return !part.empty() && std::all_of(part.begin(), part.end(), is_digit);
}

/// Cuts `mark` and what follows off `spelling`, and adds the dotted parts of that to `labels`.
bool take_labels(std::string_view& spelling, char mark, std::vector<std::string>& labels) {
  const std::size_t at = spelling.find(mark);
  if (at == std::string_view::npos) return true;
  const auto is_allowed = [](char c) { return c == '-' || (c != '_' && is_name_character(c)); };
  for (const std::string_view label : split(spelling.substr(at + 1), '.')) {
    if (label.empty() || !std::all_of(label.begin(), label.end(), is_allowed)) return false;
    labels.emplace_back(label);
  }
  spelling = spelling.substr(0, at);
  return true;
}

/// Numbers, of any length, come first and in order of value.
std::weak_ordering compare_labels(std::string_view a, std::string_view b) {
  if (is_all_digits(a) != is_all_digits(b)) return is_all_digits(b) <=> is_all_digits(a);
  if (!is_all_digits(a)) return a <=> b;
  a.remove_prefix(std::min(a.find_first_not_of('0'), a.size()));
  b.remove_prefix(std::min(b.find_first_not_of('0'), b.size()));
  return a.size() != b.size() ? a.size() <=> b.size() : a <=> b;
}

}  // namespace

std::optional<Version> Version::parse(std::string_view spelling) {
  Version version;
  std::vector<std::string> build;
  if (spelling.size() > max_version_length || !take_labels(spelling, '+', build) ||
      !take_labels(spelling, '-', version.pre_release_)) {
    return std::nullopt;
  }
  for (const std::string_view number : split(spelling, '.')) {
    if (version.given_ == version.numbers_.size() || !is_all_digits(number) ||
        number.size() > max_version_digits) {
      return std::nullopt;
    }
    version.numbers_.at(version.given_++) = parse_integer(number).value_or(0);
  }
  return version;
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  if (numbers_ != other.numbers_) return numbers_ <=> other.numbers_;
  if (pre_release_.empty() || other.pre_release_.empty()) {
    return pre_release_.empty() <=> other.pre_release_.empty();
  }
  return std::lexicographical_compare_three_way(pre_release_.begin(), pre_release_.end(),
                                                other.pre_release_.begin(),
                                                other.pre_release_.end(), compare_labels);
}

VersionRange::VersionRange(std::string_view spelling) : spelling_(trim(spelling)) {
  if (spelling_.size() > max_version_length) {
    fail(Code::bad_argument, "a range of versions has at most {} characters, not {}",
         max_version_length, spelling_.size());
  }
  if (spelling_ == "*") return;
  for (const std::string_view part : split(spelling_, ',')) {
    std::optional<Condition> condition = parse_condition(trim(part));
    if (!condition) {
      fail(Code::bad_argument,
           "'{}' is not a range of versions: write \"*\", or conditions with commas between them, "
           "as in \">=1.2, <2\"; each is a version after =, !=, <, <=, >, >=, ^ or ~",
           spelling_);
    }
    conditions_.push_back(std::move(*condition));
  }
}

Version VersionRange::after_numbers(Version version, std::size_t count) {
  ++version.numbers_.at(count - 1);
  std::fill(version.numbers_.begin() + count, version.numbers_.end(), 0);
  version.pre_release_ = {std::string(first_pre_release)};
  return version;
}

Version VersionRange::after(Version version) {
  if (version.pre_release_.empty()) return after_numbers(version, version.given_);
  version.pre_release_.emplace_back(first_pre_release);
  return version;
}

std::optional<VersionRange::Condition> VersionRange::parse_condition(std::string_view spelling) {
  const std::string_view sign = spelling.substr(0, spelling.find_first_not_of("=!<>^~"));
  std::string_view rest = trim(spelling.substr(sign.size()));
  while (rest.ends_with(".*")) rest.remove_suffix(2);
  const std::optional<Version> parsed = Version::parse(rest);
  if (!parsed) return std::nullopt;
  Version version = *parsed;
  if (sign.empty() || sign == "=" || sign == "==" || sign == "!=") {
    return Condition{version, after(version), sign == "!="};
  }
  if (sign == ">=") return Condition{.first = version};
  if (sign == ">") return Condition{.first = after(version)};
  if (sign == "<=") return Condition{.end = after(version)};
  if (sign == "<") {
    // Whoever writes `<2` doesn't want 2.0.0-beta.
    if (version.pre_release_.empty()) version.pre_release_.emplace_back(first_pre_release);
    return Condition{.end = version};
  }
  if (sign == "~") return Condition{version, after_numbers(version, version.given_ > 1 ? 2 : 1)};
  if (sign != "^") return std::nullopt;
  std::size_t fixed = 1;
  while (fixed < version.given_ && version.numbers_.at(fixed - 1) == 0) ++fixed;
  return Condition{version, after_numbers(version, fixed)};
}

bool VersionRange::admits(std::string_view version) const {
  const std::optional<Version> parsed = Version::parse(version);
  return parsed && std::all_of(conditions_.begin(), conditions_.end(), [&](const Condition& c) {
           return ((!c.first || parsed >= c.first) && (!c.end || parsed < c.end)) != c.excludes;
         });
}

}  // namespace kerndock::manifest
