#include "schema/layout.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "kerndock/host_view.hpp"

namespace kerndock {
namespace {

[[noreturn]] void refuse_size(const Shape& shape) {
  fail(Code::bad_argument, "the shape {} is too large to address", to_string(shape));
}

Shape row_major_strides(const Shape& shape) {
  Shape strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[axis], 1), &stride)) {
      refuse_size(shape);
    }
  }
  return strides;
}

bool any_negative(const Shape& shape) {
  return std::any_of(shape.begin(), shape.end(), [](std::int64_t value) { return value < 0; });
}

}  // namespace

Shape::Shape(std::span<const std::int64_t> extents) : rank_(extents.size()) {
  if (rank_ > max_rank) {
    fail(Code::bad_argument, "an array has {} dimensions, but the limit is {}", rank_, max_rank);
  }
  std::copy(extents.begin(), extents.end(), values_.begin());
}

Layout::Layout(const Shape& shape) : Layout(shape, row_major_strides(shape)) {}

Layout::Layout(const Shape& shape, const Shape& strides) : shape_(shape), strides_(strides) {
  if (shape.size() != strides.size()) {
    fail(Code::bad_argument, "the shape {} and the strides {} differ in length", to_string(shape),
         to_string(strides));
  }
  if (any_negative(shape)) {
    fail(Code::bad_argument, "the shape {} has a negative extent", to_string(shape));
  }
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // Along one element a stride means nothing, and libraries leave anything there.
    if (strides[axis] < 0 && shape[axis] == 1) strides_[axis] = 0;
  }
  if (any_negative(strides_)) {
    fail(Code::bad_argument,
         "the array is not contiguous, and runs backwards: the strides {} are not all 0 or more",
         to_string(strides));
  }

  count_ = reach_ = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] > 1 && strides[axis] != count_) contiguous_ = false;
    std::int64_t span = 0;
    if (__builtin_mul_overflow(count_, shape[axis], &count_) ||
        __builtin_mul_overflow(shape[axis] - 1, strides[axis], &span) ||
        __builtin_add_overflow(reach_, span, &reach_)) {
      if (contiguous_) refuse_size(shape);
      // Which is also how some libraries give a negative stride.
      fail(Code::bad_argument,
           "the array is not contiguous, and its strides {} are too large to address",
           to_string(strides));
    }
  }
}

void detail::check_view(const Layout& layout, std::size_t count, bool exact) {
  const auto reach = static_cast<std::size_t>(layout.reach());
  if (exact && reach != count) {
    fail(Code::bad_argument, "the shape {} has {}, but the data has {}", to_string(layout.shape()),
         counted(layout.reach(), "element"), count);
  }
  if (reach > count) {
    fail(Code::bad_argument, "the shape {} with strides {} spans {}, but the data has {}",
         to_string(layout.shape()), to_string(layout.strides()), counted(layout.reach(), "element"),
         count);
  }
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> extents;
  for (const std::int64_t extent : shape) extents.push_back(std::to_string(extent));
  return "[" + join(extents, ", ") + "]";
}

}  // namespace kerndock

namespace kerndock::schema {
namespace {

/// Repeats `rows` along the first `axes` dimensions of `layout`.
void repeat(const Layout& layout, std::size_t axes, Rows rows,
            const std::function<void(const Rows&)>& visit) {
  if (axes == 0) return visit(rows);
  for (std::int64_t i = 0; i < layout.shape()[axes - 1]; ++i) {
    repeat(layout, axes - 1, rows, visit);
    rows.offset += layout.strides()[axes - 1];
  }
}

}  // namespace

std::int64_t size_in_bytes(std::int64_t count, Type type) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count, type.size, &bytes)) {
    fail(Code::bad_argument, "{} elements of {} are too many to address", count, to_string(type));
  }
  return bytes;
}

void for_each_rows(const Layout& layout, const std::function<void(const Rows&)>& visit) {
  if (layout.count() == 0) return;
  std::size_t axes = layout.shape().size();
  Rows rows{.width = 1};
  while (axes > 0 && (layout.shape()[axes - 1] == 1 || layout.strides()[axes - 1] == rows.width)) {
    rows.width *= layout.shape()[--axes];
  }
  rows.pitch = rows.width;
  if (axes > 0) {
    rows.count = layout.shape()[--axes];
    rows.pitch = layout.strides()[axes];
  }
  repeat(layout, axes, rows, visit);
}

}  // namespace kerndock::schema
