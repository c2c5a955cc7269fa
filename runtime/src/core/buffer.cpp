// A buffer's handle, and its views.

#include "kerndock/buffer.hpp"

#include <cstdint>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "kerndock/host_view.hpp"
#include "memory/allocation.hpp"
#include "schema/layout.hpp"
#include "schema/type.hpp"

namespace kerndock {
namespace {

void check_contiguous(const Layout& layout, std::string_view action) {
  if (layout.contiguous()) return;
  fail(Code::bad_argument,
       "can't {} a buffer that is not contiguous: it has shape {} with strides {}", action,
       to_string(layout.shape()), to_string(layout.strides()));
}

}  // namespace

AnyBuffer::AnyBuffer(Type type, const Layout& layout, std::shared_ptr<Allocation> allocation)
    : allocation_(std::move(allocation)),
      data_(allocation_ ? allocation_->data() : nullptr),
      type_(type),
      layout_(layout) {}

std::string AnyBuffer::device() const {
  return allocation_ ? backend::device_with(allocation_->gpu()) : "";
}

AnyBuffer AnyBuffer::reshape(const Shape& shape) const {
  check_contiguous(layout_, "reshape");
  AnyBuffer view(*this, Layout(shape));
  detail::check_view(view.layout_, size(), true);
  return view;
}

void AnyBuffer::refuse_slice(std::size_t offset, std::size_t count) const {
  check_contiguous(layout_, "slice");
  fail(Code::bad_argument, "can't slice {} elements from {} on: the buffer has {}", count, offset,
       size());
}

AnyBuffer AnyBuffer::strided(const Shape& shape, const Shape& strides) const {
  check_contiguous(layout_, "take a strided view of");
  AnyBuffer view(*this, Layout(shape, strides));
  detail::check_view(view.layout_, size(), false);
  return view;
}

AnyBuffer AnyBuffer::as(Type type) const {
  AnyBuffer view = *this;
  view.type_ = type;
  if (type.size == type_.size) return view;
  check_contiguous(layout_, "change the element size of");
  const std::size_t bytes = size() * type_.size;
  if (type.size == 0 || bytes % type.size != 0) {
    fail(Code::bad_argument, "can't view {} bytes as {}, which has {}", bytes, to_string(type),
         type.size);
  }
  view.layout_ = Layout(bytes / type.size);
  return view;
}

AnyBuffer AnyBuffer::read_only() const {
  AnyBuffer view = *this;
  view.writable_ = false;
  return view;
}

}  // namespace kerndock
