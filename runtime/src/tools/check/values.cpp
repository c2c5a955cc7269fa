#include "tools/check/values.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/fail.hpp"

namespace kerndock::tools::check {
namespace {

/// Integers from `range`. Distinct ones are the start of a shuffle of it.
std::vector<std::int64_t> draw(std::size_t count, schema::Range range, bool distinct,
                               Random& random) {
  std::vector<std::int64_t> values;
  std::unordered_map<std::int64_t, std::int64_t> moved;
  const auto at = [&](std::int64_t place) { return moved.contains(place) ? moved[place] : place; };
  while (values.size() < count) {
    const std::int64_t place = random.between(range.min, range.max);
    values.push_back(at(place));
    if (distinct) moved[place] = at(range.min++);
  }
  return values;
}

}  // namespace

bool holds_integers(Type type) { return schema::is_integer(lane_type(type)); }

std::optional<schema::Range> integers_in(const std::array<schema::CheckHints::End, 2>& range,
                                         const std::int64_t* slots) {
  const auto to_integer = [](double x) {
    return static_cast<std::int64_t>(std::clamp(x, -0x1p62, 0x1p62));
  };
  try {
    const schema::Range integers{to_integer(std::ceil(range[0].value(slots))),
                                 to_integer(std::floor(range[1].value(slots)))};
    if (integers.min <= integers.max) return integers;
  } catch (const schema::Expression::Undefined&) {
    // Sizes at which a range has no meaning are not tried.
  }
  return std::nullopt;
}

std::int64_t index_limit(const schema::Parameter& input, const bind::Call& call) {
  std::int64_t limit = 256;
  for (const schema::Parameter& other : call.signature->parameters) {
    const bool is_there = other.is_buffer() && call.bound[other.index].kind != Argument::Kind::null;
    if (!is_there || &other == &input) continue;
    const Layout layout = call.layout_of(other);
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
      // An extent that is always 1 is a total's, and is indexed by nothing.
      const bool is_total =
          !other.dimensions.empty() && other.dimensions[axis].extent.source() == "1";
      if (!is_total) limit = std::min(limit, layout.shape()[axis]);
    }
  }
  return limit;
}

Array make_values(std::string_view name, Type type, std::int64_t count, std::int64_t limit,
                  const schema::CheckHints& hints, const std::int64_t* slots, Random& random) {
  const Type lane = lane_type(type);
  Array array = Array::zeros(lane, Shape{count * (type.size / lane.size)});
  if (count == 0) return array;
  const auto hinted = hints.ranges.find(name);
  const bool has_range = hinted != hints.ranges.end();
  const bool distinct = hints.distinct.contains(name);

  // Reals lie on a grid, so that their sums are exact in any order. None is 0, or a range's end.
  const std::int64_t steps =
      distinct ? std::max<std::int64_t>(4096, std::ssize(array.bytes)) : 4096;
  std::optional<schema::Range> range = schema::Range{0, steps - 1};
  if (holds_integers(type)) {
    const std::int64_t highest =
        std::min(distinct ? std::max(count, limit) - 1 : std::max<std::int64_t>(limit, 1) - 1,
                 schema::range_of(lane.element).max);
    range = has_range ? integers_in(hinted->second, slots) : schema::Range{0, highest};
  }
  if (!range || (distinct && range->max - range->min < std::ssize(array) - 1)) {
    fail(Code::bad_argument, "the range of {} has too few values for {}", name,
         counted(count, "element"));
  }

  std::vector<std::int64_t> drawn = draw(array.size(), *range, distinct, random);
  if (hints.sorted.contains(name)) {
    std::sort(drawn.begin(), drawn.end());
    drawn.back() = range->max;
    drawn.front() = range->min;
  }
  const double low = has_range ? hinted->second[0].value(slots) : -1;
  const double step =
      ((has_range ? hinted->second[1].value(slots) : 1) - low) / static_cast<double>(steps);
  const auto real = [&](std::int64_t place) {
    return low + (static_cast<double>(place) + 0.5) * step;
  };
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    schema::Number number =
        holds_integers(type) ? schema::Number(drawn[i]) : schema::Number(real(drawn[i]));
    if (lane.element == Element::c64 || lane.element == Element::c128) {
      number = std::complex(real(drawn[i]), real(random.between(0, steps - 1)));
    }
    if (!schema::store_number(number, lane.element, &array.bytes[i * lane.size])) {
      fail(Code::bad_argument, "the range of {} doesn't fit in {}", name, to_string(lane));
    }
  }
  return array;
}

}  // namespace kerndock::tools::check
