#include "tools/check/guarded.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "schema/layout.hpp"

namespace kerndock::tools::check {
namespace {

/// As wide a guard on each side as the process can have. The widest holds any 32-bit index.
Pages reserve(std::size_t bytes) {
  for (std::size_t guard = std::size_t{1} << 36;; guard >>= 8) {
    try {
      return Pages(bytes + 2 * guard);
    } catch (const Error&) {
      if (guard <= std::size_t{1} << 20) throw;
    }
  }
}

}  // namespace

Guarded::Guarded(Shape shape, Place place, std::byte poison, std::string_view contents)
    : shape_(std::move(shape)), in_layout_(shape_.layout.contiguous() ? 0 : shape_.layout.reach()) {
  const std::size_t bytes = shape_.layout.reach() * shape_.element_size;
  const bool has_margins = place == Place::inside || place == Place::misaligned;
  const std::size_t room =
      has_margins ? whole_pages(bytes + shape_.alignment) + 2 * page_size() : whole_pages(bytes);
  range_ = reserve(room);
  open_ = range_.open((range_.range().size() - room) / 2, room);

  std::size_t offset = has_margins ? page_size() : 0;
  if (place == Place::misaligned) offset += shape_.alignment;
  if (place == Place::at_end) offset = (room - bytes) / shape_.alignment * shape_.alignment;
  buffer_ = open_.subspan(offset, bytes);

  std::fill(open_.begin(), open_.end(), poison);
  schema::for_each_rows(shape_.layout, [&](const schema::Rows& rows) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::int64_t first = rows.offset + row * rows.pitch;
      if (!in_layout_.empty()) std::fill_n(in_layout_.begin() + first, rows.width, true);
      const std::size_t at = first * shape_.element_size;
      if (!contents.empty()) {
        std::memcpy(&buffer_[at], &contents[at], rows.width * shape_.element_size);
      }
    }
  });
  before_.assign(open_.begin(), open_.end());
}

void Guarded::make_read_only(bool enforce) {
  read_only_ = true;
  if (enforce) range_.open(open_.data() - range_.range().data(), open_.size(), Pages::Access::read);
}

bool Guarded::is_element(std::ptrdiff_t offset) const {
  return offset >= 0 && offset < std::ssize(buffer_) &&
         (in_layout_.empty() || in_layout_[offset / shape_.element_size]);
}

Fault Guarded::fault_at(std::ptrdiff_t offset, std::string_view who, std::string_view did) const {
  const auto size = static_cast<std::ptrdiff_t>(shape_.element_size);
  const std::int64_t index = (offset - (offset < 0 ? size - 1 : 0)) / size;
  const std::string what = text("{} {} {}[{}]", who, did, name(), index);
  if (is_element(offset)) {
    return {Fault::Kind::wrote_input, text("{}, but {} is an `in`", what, name()), name(), index};
  }
  const bool in_gap = index >= 0 && index < shape_.layout.reach();
  return {Fault::Kind::outside,
          in_gap
              ? what + ", which lies between its rows"
              : text("{}, but {} has {}", what, name(), counted(shape_.layout.reach(), "element")),
          name(), index};
}

std::optional<Fault> Guarded::explain(const void* address, std::string_view who) const {
  const auto distance_from = [&](std::span<std::byte> memory) {
    return reinterpret_cast<std::uintptr_t>(address) -
           reinterpret_cast<std::uintptr_t>(memory.data());
  };
  if (distance_from(range_.range()) >= range_.range().size()) return std::nullopt;
  const bool is_readable = distance_from(open_) < open_.size();
  return fault_at(static_cast<std::ptrdiff_t>(distance_from(buffer_)), who,
                  is_readable ? "wrote" : "touched");
}

std::optional<Fault> Guarded::find_damage() const {
  const std::ptrdiff_t start = buffer_.data() - open_.data();
  const std::ptrdiff_t end = start + std::ssize(buffer_);
  const auto is_fine_throughout = [&] {
    return buffer_.empty() || (!read_only_ && in_layout_.empty()) ||
           std::memcmp(buffer_.data(), &before_[start], buffer_.size()) == 0;
  };
  for (std::ptrdiff_t at = 0; at < std::ssize(open_); ++at) {
    if (at == start && is_fine_throughout()) at = end;
    if (at < std::ssize(open_) && open_[at] != before_[at] &&
        (read_only_ || !is_element(at - start))) {
      return fault_at(at - start, "it", "wrote");
    }
  }
  return std::nullopt;
}

std::string Guarded::elements() const {
  const auto* start = reinterpret_cast<const char*>(buffer_.data());
  if (in_layout_.empty()) return {start, buffer_.size()};
  std::string bytes;
  for (std::size_t i = 0; i < in_layout_.size(); ++i) {
    if (in_layout_[i]) bytes.append(start + i * shape_.element_size, shape_.element_size);
  }
  return bytes;
}

}  // namespace kerndock::tools::check
