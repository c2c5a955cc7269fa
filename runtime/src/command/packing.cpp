#include "command/packing.hpp"

namespace kerndock::command {
namespace {

std::uint32_t slot_size(const schema::Parameter& parameter) {
  return parameter.is_buffer() ? sizeof(void*) : parameter.type.size;
}

}  // namespace

Packing::Packing(const schema::Signature& signature) : signature_(&signature) {
  std::vector<std::size_t> offsets;
  for (const schema::Parameter& parameter : signature.parameters) {
    std::size_t alignment = schema::alignment_of(parameter.type);
    if (parameter.type.element == Element::bytes) alignment = alignof(Cell);
    if (parameter.is_buffer()) alignment = alignof(void*);
    size_ = offsets.emplace_back(size_ + -size_ % alignment) + slot_size(parameter);
  }
  block_.resize(size_ / sizeof(Cell) + 2);
  for (const schema::Parameter& parameter : signature.parameters) {
    std::byte* slot = reinterpret_cast<std::byte*>(block_.data()) + offsets[parameter.index];
    slots_.push_back(slot);
    if (parameter.is_buffer()) {
      addresses_.push_back({slot, parameter.index, slot_size(parameter)});
    } else {
      scalars_.push_back({slot, parameter.word, slot_size(parameter)});
    }
  }
}

}  // namespace kerndock::command
