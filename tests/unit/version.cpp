// Versions, ranges of them, and `requires`.

#include "manifest/version.hpp"

#include <array>
#include <random>

#include "base/text.hpp"
#include "manifest/manifest.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using manifest::Version;
using manifest::VersionRange;

TEST_CASE("versions are in the order of Semantic Versioning") {
  const std::vector<std::string_view> rising = split(
      "0 0.0.1 0.9 0.10 1.0.0-2 1.0.0-99999999999999999999 1.0.0-alpha 1.0.0-alpha.1 "
      "1.0.0-alpha.beta 1.0.0-beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc-1 1 1.0.1 2024.01.05",
      ' ');
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      INFO(text("{} and {}", rising[i], rising[j]));
      CHECK(std::is_lt(Version::parse(rising[i]).value() <=> Version::parse(rising[j]).value()) ==
            (i < j));
    }
  }
  CHECK((Version::parse("1.2") == Version::parse("1.2.0+build-7.x")));
}

TEST_CASE("what is not a version is in no range") {
  for (const char* spelling : {"", "nightly", "v1", "1.", ".1", "1.2.3.4", "1-", "1+", "1-a..b",
                               "1 ", "-1", "+1", "1.x", "1-a_b", "9223372036854775807"}) {
    INFO(std::string(spelling));
    CHECK_FALSE(Version::parse(spelling).has_value());
    CHECK_FALSE(VersionRange("*").admits(spelling));
  }
}

TEST_CASE("each operator admits what the manual says") {
  const std::vector<std::array<std::string_view, 3>> rows{
      {"*", "0 1.0.0-rc.1 99", "x"},
      {">=1.0, <2", "1 1.5.0-dev 1.99.99", "0.9 1.0.0-rc.1 2.0.0-beta 2"},
      {"1.2", "1.2 1.2.9", "1.1.9 1.2.0-rc.1 1.3.0-0 1.3"},
      {"= 1.2.3", "1.2.3 1.2.3+b", "1.2.3-rc 1.2.4-0 1.2.4"},
      {"1.*", "1 1.9", "0.9 2"},
      {"==2.0.0-rc.1", "2.0.0-rc.1", "2.0.0-rc 2.0.0-rc.1.0 2.0.0-rc.2 2"},
      {">1.2", "1.3", "1.2.9"},
      {">1.2.0", "1.2.1", "1.2"},
      {"<=1.2", "0 1.2.9", "1.3.0-rc 1.3"},
      {"<2.0.0-rc.2", "2.0.0-rc.1", "2.0.0-rc.2"},
      {"^1.2, !=1.4", "1.2 1.3.9 1.5", "1.1 1.4.2 2"},
      {"^0.2.3", "0.2.3 0.2.9", "0.2.2 0.3"},
      {"^0.0.3", "0.0.3", "0.0.4"},
      {"~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3"},
      {"~1", "1.9", "2"}};
  for (const auto& row : rows) {
    for (const std::size_t column : {1, 2}) {
      for (const std::string_view version : split(row.at(column), ' ')) {
        INFO(text("{} in {}", version, row[0]));
        CHECK(VersionRange(row[0]).admits(version) == (column == 1));
      }
    }
  }
}

TEST_CASE("a condition compares just the numbers that it gives") {
  std::mt19937 random(1618);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto digit = [&] { return std::to_string(random() % 3); };
    const std::string version = text("{}.{}.{}", digit(), digit(), digit());
    const std::string bound =
        text("{}.{}.{}", digit(), digit(), digit()).substr(0, 1 + 2 * (random() % 3));
    const std::string start = version.substr(0, bound.size());
    INFO(text("{} and {}", version, bound));
    CHECK(VersionRange("<" + bound).admits(version) == (start < bound));
    CHECK(VersionRange("<=" + bound).admits(version) == (start <= bound));
    CHECK(VersionRange(bound).admits(version) == (start == bound));
    CHECK(VersionRange(">=" + bound).admits(version) == (start >= bound));
    CHECK(VersionRange(">" + bound).admits(version) == (start > bound));
  }
}

TEST_CASE("a range that can't be read is refused") {
  for (const char* range :
       {"", "latest", ">=1 <2", ">=1,", "=>1", "~=1.2", "1 || 2", "1.*.3", "<"}) {
    CHECK_REFUSED(VersionRange(range), bad_argument, text("'{}' is not a range", range));
  }
  CHECK_REFUSED(VersionRange(std::string(257, '1')), bad_argument, "at most 256");
}

manifest::Manifest requiring(const std::string& entries) {
  return manifest::parse_manifest(
      "plugin.name = 'p'\nkernels.k = { source = 'k.cu', params = [] }\n[plugin.requires]\n" +
          entries,
      "plugin.toml");
}

TEST_CASE("requirements are read with their lines, and a wrong one is refused there") {
  const manifest::Manifest read = requiring("image = '>=1.0, <2'\nmy-blas = '*'");
  REQUIRE(read.requirements.size() == 2);
  CHECK(read.requirements[0].range.spelling() == ">=1.0, <2");
  CHECK(read.requirements[1].plugin == "my-blas");
  CHECK(read.requirements[1].line == 5);
  CHECK_REFUSED(requiring("image = 'new'"), bad_manifest, "plugin.toml:4", "not a range");
  CHECK_REFUSED(requiring("image = 1.2"), bad_manifest, "plugin.toml:4", "string");
  CHECK_REFUSED(requiring("'a b' = '1'"), bad_manifest, "can't name a plugin");
  std::string many;
  for (int i = 0; i < 65; ++i) many += text("p{} = '*'\n", i);
  CHECK_REFUSED(requiring(many), bad_manifest, "at most 64");
}

}  // namespace
}  // namespace kerndock::test
