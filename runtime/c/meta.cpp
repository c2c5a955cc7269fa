// A manifest's values in the C API.

#include "meta.hpp"

using namespace kerndock::c;

namespace {

const kerndock::Meta& meta_of(const kerndock_meta* meta) {
  static const kerndock::Meta nothing;
  return meta != nullptr ? *reinterpret_cast<const kerndock::Meta*>(meta) : nothing;
}

}  // namespace

// The constants are in the order of the variant's alternatives.
uint32_t kerndock_meta_kind(const kerndock_meta* meta) {
  return static_cast<std::uint32_t>(meta_of(meta).value.index());
}

int32_t kerndock_meta_bool(const kerndock_meta* meta, int32_t otherwise) {
  const std::optional<bool> value = meta_of(meta).boolean();
  return value ? static_cast<std::int32_t>(*value) : otherwise;
}

int64_t kerndock_meta_integer(const kerndock_meta* meta, int64_t otherwise) {
  return meta_of(meta).integer().value_or(otherwise);
}

double kerndock_meta_number(const kerndock_meta* meta, double otherwise) {
  return meta_of(meta).number().value_or(otherwise);
}

const char* kerndock_meta_text(const kerndock_meta* meta) {
  const auto* text = std::get_if<std::string>(&meta_of(meta).value);
  return text != nullptr ? text->c_str() : nullptr;
}

size_t kerndock_meta_count(const kerndock_meta* meta) {
  return meta_of(meta).items().size() + meta_of(meta).members().size();
}

const kerndock_meta* kerndock_meta_at(const kerndock_meta* meta, size_t index) {
  if (index >= kerndock_meta_count(meta)) return nullptr;
  const auto items = meta_of(meta).items();
  return lend(items.empty() ? meta_of(meta).members()[index].second : items[index]);
}

const char* kerndock_meta_key(const kerndock_meta* table, size_t index) {
  const auto members = meta_of(table).members();
  return index < members.size() ? members[index].first.c_str() : nullptr;
}

const kerndock_meta* kerndock_meta_find(const kerndock_meta* table, const char* key) {
  return key != nullptr ? lend(meta_of(table)[key]) : nullptr;
}
