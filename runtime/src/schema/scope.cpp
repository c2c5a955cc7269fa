#include "schema/scope.hpp"

#include <array>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::schema {
namespace {

constexpr std::array<std::string_view, slot::first_name> built_in{
    "block.x",   "block.y",   "block.z",   "grid.x", "grid.y",    "grid.z",
    "cluster.x", "cluster.y", "cluster.z", "shared", "device.sms"};

/// The others are there for the runtime, and leave their names free for parameters.
constexpr bool is_visible(std::size_t slot) { return slot < slot::cluster || slot >= slot::sms; }

}  // namespace

Slot Scope::add(std::string name) {
  if (size() == slot::limit) {
    fail(Code::bad_manifest, "a kernel may have at most {} integer and extent names",
         slot::limit - slot::first_name);
  }
  names_.push_back(std::move(name));
  return static_cast<Slot>(size() - 1);
}

std::optional<Slot> Scope::find(std::string_view name) const {
  for (Slot slot = 0; slot < size(); ++slot) {
    if (is_visible(slot) && this->name(slot) == name) return slot;
  }
  return std::nullopt;
}

std::string_view Scope::name(Slot slot) const {
  return slot < slot::first_name ? built_in.at(slot) : names_.at(slot - slot::first_name);
}

std::optional<std::int64_t> Scope::constant(std::string_view name) const {
  for (const auto& [spelling, value] : constants_) {
    if (spelling == name) return value;
  }
  return std::nullopt;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> names = names_;
  for (const auto& [name, value] : constants_) names.push_back(name);
  for (Slot slot = 0; slot < slot::first_name; ++slot) {
    if (is_visible(slot)) names.emplace_back(name(slot));
  }
  return names;
}

}  // namespace kerndock::schema
