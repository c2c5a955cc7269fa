#include "tools/check/reals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace kerndock::tools::check {
namespace {

Type part_of(Element element) {
  if (element == Element::c64) return type_of<float>;
  return element == Element::c128 ? type_of<double> : schema::scalar_type(element);
}

}  // namespace

void Precision::lower_to(const Precision& other) {
  epsilon = std::max(epsilon, other.epsilon);
  tiny = std::max(tiny, other.tiny);
  tolerance = std::max(tolerance, other.tolerance);
}

Precision precision_of(Element element) {
  switch (element) {
    case Element::f8e5m2: return {0x1p-2, 0x1p-16, 0.25};  // One step, as is the next.
    case Element::f8e4m3: return {0x1p-3, 0x1p-9, 0.125};
    case Element::f16: return {0x1p-10, 0x1p-24, 1e-2};
    // Code may flush the subnormal values of the rest to zero.
    case Element::bf16: return {0x1p-7, 0x1p-126, 5e-2};
    case Element::f64:
    case Element::c128: return {0x1p-52, 0x1p-1022, 1e-9};
    default: return {0x1p-23, 0x1p-126, 1e-3};
  }
}

double round_to(Element element, double value) {
  const Element part = part_of(element).element;
  double bits = 0;
  if (!schema::store_number(value, part, &bits)) return std::numeric_limits<double>::quiet_NaN();
  return std::get<double>(schema::load_number(part, &bits));
}

Reals reals_of(const Array& array) {
  const Type part = part_of(array.type.element);
  Reals reals(array.bytes.size() / part.size);
  for (std::size_t i = 0; i < reals.size(); ++i) {
    reals[i] = std::get<double>(schema::load_number(part.element, &array.bytes[i * part.size]));
  }
  return reals;
}

Array array_of(const Reals& reals, Type lane) {
  const Type part = part_of(lane.element);
  Array array = Array::zeros(lane, reals.size() * part.size / lane.size);
  for (std::size_t i = 0; i < reals.size(); ++i) {
    std::ignore = schema::store_number(reals[i], part.element, &array.bytes[i * part.size]);
  }
  return array;
}

double typical_size(const Reals& reals) {
  Reals sizes;
  for (const double value : reals) {
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

double random_weight(Random& random) {
  const double size = static_cast<double>(random.between(1024, 2047)) / 2048;
  return random.between(0, 1) == 0 ? size : -size;
}

Reals rounded_otherwise(Reals values, Element element, std::uint64_t turn) {
  const Precision precision = precision_of(element);
  const double nudge = precision.epsilon * (precision.is_coarse() ? 1 : 16);
  for (double& value : values) {
    if (value == 0) continue;
    Random random(std::bit_cast<std::uint64_t>(value) + turn / 2);
    const double weight = random_weight(random) * (turn % 2 == 0 ? 1 : -1);
    const double nudged = round_to(element, value + weight * (nudge * value + precision.tiny));
    if (std::isfinite(nudged)) value = nudged;
  }
  return values;
}

}  // namespace kerndock::tools::check
