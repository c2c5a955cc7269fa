#pragma once

// Making a kernel's slots from a bound call's values.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "bind/call.hpp"

namespace kerndock::command {

/// The slots of one signature, in one flat block, each aligned as its type needs.
class Packing {
 public:
  explicit Packing(const schema::Signature& signature);
  Packing(const Packing& other) : Packing(*other.signature_) {}
  Packing(Packing&&) = default;
  Packing& operator=(const Packing& other) { return *this = Packing(other); }
  Packing& operator=(Packing&&) = default;
  ~Packing() = default;

  void pack(const bind::Call& call) {
    // Each small scalar moves as a whole word. What that writes past it, a later piece covers.
    for (const Piece& piece : scalars_) {
      const std::int64_t* value = &call.values[piece.source];
      piece.size <= sizeof *value ? std::memcpy(piece.slot, value, sizeof *value)
                                  : std::memcpy(piece.slot, value, piece.size);
    }
    for (const Piece& piece : addresses_) {
      std::memcpy(piece.slot, &call.bound[piece.source].data, sizeof(void*));
    }
  }

  [[nodiscard]] std::span<const std::byte> block() const {
    return {reinterpret_cast<const std::byte*>(block_.data()), size_};
  }
  /// Where each starts.
  [[nodiscard]] const void* const* slots() const { return slots_.data(); }

 private:
  struct alignas(16) Cell {
    std::array<std::byte, 16> bytes;
  };
  struct Piece {
    std::byte* slot;
    std::uint32_t source;  ///< A scalar's word, or a buffer's index.
    std::uint32_t size;
  };

  std::vector<Piece> scalars_;
  std::vector<Piece> addresses_;
  std::vector<const void*> slots_;
  std::vector<Cell> block_;
  std::size_t size_ = 0;
  const schema::Signature* signature_;
};

}  // namespace kerndock::command
