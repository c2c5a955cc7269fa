#include "schema/expression.hpp"

#include <array>
#include <limits>

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

std::int64_t value_of(const std::string& source, std::int64_t n = 0, std::int64_t m = 0) {
  schema::Scope scope({{"T", type_of<double>}});
  std::array<std::int64_t, schema::slot::limit> values{};
  values.at(scope.add("n")) = n;
  values.at(scope.add("m")) = m;
  values[schema::slot::block] = 256;
  values[schema::slot::grid + 1] = 7;
  values[schema::slot::sms] = 132;
  return schema::Expression(source, scope).evaluate(values.data());
}

std::string why_undefined(const std::string& source, std::int64_t n = 0, std::int64_t m = 0) {
  try {
    return std::to_string(value_of(source, n, m));
  } catch (const schema::Expression::Undefined& undefined) {
    return std::string(undefined.reason);
  }
}

// The compiler works out the same text.
#define CHECK_AS_IN_C(expression) CHECK(value_of(#expression, n, m) == std::int64_t(expression))

#pragma GCC diagnostic ignored "-Wparentheses"

TEST_CASE("operators have C's meaning and precedence") {
  for (const std::int64_t n : {-7, 0, 1, 13}) {
    for (const std::int64_t m : {1, 2, 5}) {
      CHECK_AS_IN_C(n + m * 3 - 4 / m);
      CHECK_AS_IN_C(n - m - 1);
      CHECK_AS_IN_C(n / m + n % m);
      CHECK_AS_IN_C(1 << m + 1 >> 1);
      CHECK_AS_IN_C(n & 6 | m ^ 3);
      CHECK_AS_IN_C(n < m == m >= 2);
      CHECK_AS_IN_C(n <= 0 || m > 1 && n != 13);
      CHECK_AS_IN_C(-n + ~m + !n + +m);
      CHECK_AS_IN_C(n > 1 ? 10 : m > 1 ? 20 : 30);
      CHECK_AS_IN_C((n + 0x10) * (m - 1));
    }
  }
}

TEST_CASE("there are min, max, ceil_div, sizeof and the geometry") {
  CHECK(value_of("min(n, 3) * 100 + max(n, 3)", 9) == 309);
  CHECK(value_of("ceil_div(n, 4)", 9) == 3);
  CHECK(value_of("ceil_div(n, 3)", 9) == 3);
  CHECK(value_of("ceil_div(n, 3)", 0) == 0);
  CHECK(value_of("ceil_div(n, 4)", -9) == -2);
  CHECK(value_of("ceil_div(n, 2)", std::numeric_limits<std::int64_t>::max()) == 1LL << 62);
  CHECK(value_of("sizeof(f32x3) + sizeof(bytes<100>) + sizeof(Tx2)") == 12 + 100 + 16);
  CHECK(value_of("block.x + grid.y + device.sms") == 256 + 7 + 132);
}

TEST_CASE("overflow and division by zero are errors, unless they are skipped") {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  CHECK(why_undefined("n * n", 1LL << 32) == "overflows");
  CHECK(why_undefined("n + n", 1LL << 62) == "overflows");
  CHECK(why_undefined("-n", least) == "overflows");
  CHECK(why_undefined("n / m", least, -1) == "overflows");
  CHECK(why_undefined("1 << n", 63) == "overflows");
  CHECK(why_undefined("1 << n", 64) == "shifts by less than 0 or more than 63");
  CHECK(why_undefined("1 % n") == "divides by zero");
  CHECK(why_undefined("ceil_div(1, n)") == "divides by zero");
  CHECK(why_undefined("n == 0 || 8 / n") == "1");
  CHECK(why_undefined("n ? 8 / n : 5") == "5");
}

TEST_CASE("a malformed expression says what was expected") {
  CHECK_REFUSED(value_of("n +"), bad_manifest, "expected a number or a name at the end");
  CHECK_REFUSED(value_of("(n"), bad_manifest, "expected ')'");
  CHECK_REFUSED(value_of("n m"), bad_manifest, "expected an operator at 'm'");
  CHECK_REFUSED(value_of("blok.x"), bad_manifest, "'blok.x'", "did you mean block.x?");
  CHECK_REFUSED(value_of("sqrt(n)"), bad_manifest, "unknown function 'sqrt'");
  CHECK_REFUSED(value_of("1.5"), bad_manifest, "'1.5' is not a 64-bit integer");
  CHECK_REFUSED(value_of("010"), bad_manifest, "octal");
  CHECK_REFUSED(value_of("9223372036854775808"), bad_manifest, "not a 64-bit integer");
}

TEST_CASE("an expression can't be deep enough to exhaust the stack") {
  CHECK(value_of(std::string(64, '(') + "1" + std::string(64, ')')) == 1);
  CHECK_REFUSED(value_of(std::string(100000, '(')), bad_manifest, "more than 64 levels");
  CHECK_REFUSED(value_of(std::string(100000, '-') + "1"), bad_manifest, "more than 64 levels");
  std::string chain = "1";
  for (int i = 0; i < 100000; ++i) chain += "+1";
  CHECK_REFUSED(value_of(chain), bad_manifest, "at most 1024 terms");
}

}  // namespace
}  // namespace kerndock::test
