#include "registry/namesakes.hpp"

#include <system_error>

#include "base/text.hpp"

namespace kerndock::registry {

bool Whereabouts::comes_after(const Whereabouts& other) const {
  const bool competes =
      (standing == Standing::installed) == (other.standing == Standing::installed);
  if (competes && entry != other.entry && rank != other.rank) return rank < other.rank;
  return order() > other.order();
}

std::string version_and_place(const Plugin& plugin) {
  return text("version {} at {}", plugin.manifest().version, plugin.location());
}

std::string describe_choice(const Plugin& chosen, const Plugin& other) {
  return text("two plugins are called {}: using {}, and not {}", chosen.manifest().name,
              version_and_place(chosen), version_and_place(other));
}

bool is_same_file(const Plugin& a, const Plugin& b) {
  std::error_code ignored;
  return fs::equivalent(a.location(), b.location(), ignored);
}

std::string likely_name(const fs::path& entry) {
  fs::path path = entry.lexically_normal();
  if (!path.has_filename() || path.filename() == manifest::manifest_file_name) {
    path = path.parent_path();
  }
  const std::string name = path.filename();
  return name.substr(0, name.find('.'));
}

}  // namespace kerndock::registry
