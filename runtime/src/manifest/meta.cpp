#include "manifest/meta.hpp"

namespace kerndock::manifest {
namespace {

Meta table_of(const TomlValue& value) {
  Meta::Table table;
  for (const TomlValue& member : value.members()) table.emplace_back(member.key(), to_meta(member));
  return {std::move(table)};
}

}  // namespace

Meta to_meta(const TomlValue& value) {
  switch (value.kind()) {
    case TomlValue::Kind::table: return table_of(value);
    case TomlValue::Kind::string: return {value.string()};
    case TomlValue::Kind::integer: return {value.integer()};
    case TomlValue::Kind::real: return {value.number()};
    case TomlValue::Kind::boolean: return {value.boolean()};
    case TomlValue::Kind::date: return {value.date()};
    case TomlValue::Kind::array: break;
  }
  Meta::List list;
  for (const TomlValue& item : value.items()) list.push_back(to_meta(item));
  return {std::move(list)};
}

Meta read_table(const TomlValue& table, std::string_view key) {
  const TomlValue* value = table.find(key);
  return value != nullptr ? table_of(*value) : Meta{Meta::Table()};
}

}  // namespace kerndock::manifest
