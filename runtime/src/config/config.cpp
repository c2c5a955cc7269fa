#include "kerndock/config.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/system.hpp"
#include "config/keys.hpp"
#include "config/read_deployment.hpp"
#include "config/versions.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::config {
namespace {

// A field, from text.
void assign(std::string_view /*key*/, std::string_view value, std::string& field) { field = value; }
void assign(std::string_view /*key*/, std::string_view value, fs::path& field) { field = value; }
void assign(std::string_view key, std::string_view value, std::uint64_t& field) {
  field = parse_size(key, std::string(value));
}
void assign(std::string_view key, std::string_view value, int& field) {
  field = parse_number(key, std::string(value));
}
void assign(std::string_view key, std::string_view value, Duration& field) {
  field = parse_duration(key, std::string(value));
}
void assign(std::string_view key, std::string_view value, bool& field) {
  if (value != "true" && value != "false") {
    fail(Code::bad_config, "{} is '{:.80}', but must be true or false", key, value);
  }
  field = value == "true";
}
template <class Item>
void assign(std::string_view /*key*/, std::string_view value, std::vector<Item>& field) {
  field.emplace_back(value);
}

Config with_variables(Config config) {
  const auto take = [&](const char* name, const char* key, const auto& set) {
    if (const std::optional<std::string> value = environment(name)) {
      with_context(name, [&] { set(*value); });
      config.origins[key] = name;
    }
  };
  take("KERNDOCK_DEVICE", "device", [&](const std::string& value) { config.device = value; });
  take("KERNDOCK_LOG", "log.level", [&](const std::string& value) { config.log_level = value; });
  take("KERNDOCK_CACHE", "jit.cache",
       [&](const std::string& value) { config.cache_folder = value; });
  take("KERNDOCK_SYNC", "sync", [&](const std::string& value) {
    if (value != "0" && value != "1") {
      fail(Code::bad_config, "it is '{}', but must be 0 or 1", value);
    }
    config.synchronous = value == "1";
  });
  take("KERNDOCK_PLUGINS", "plugins.paths", [&](const std::string& value) {
    config.plugin_paths.clear();
    for (const std::string_view path : split(value, ':')) {
      // An empty item doesn't mean the working directory, as it would in PATH.
      if (!path.empty()) config.plugin_paths.emplace_back(path);
    }
  });
  return config;
}

}  // namespace
}  // namespace kerndock::config

namespace kerndock {

void Config::set(std::string_view key, std::string_view value) {
  constexpr std::string_view alias = "aliases.";
  const auto* found =
      std::find_if(config::keys.begin(), config::keys.end(),
                   [&](const config::Key& known) { return known.spelling() == key; });
  if (found != config::keys.end()) {
    Config changed = *this;
    std::visit([&](auto member) { config::assign(key, value, changed.*member); }, found->member);
    config::check_values(changed);
    *this = std::move(changed);
  } else if (key == "pipelines") {
    std::ignore = manifest::parse_pipelines(std::string(value), "pipelines");
    pipelines = value;
  } else if (key.starts_with(alias)) {
    aliases[std::string(key.substr(alias.size()))] = value;
  } else if (key.starts_with(config::versions_prefix)) {
    const config::VersionRule rule(
        replace_all(key.substr(config::versions_prefix.size()), "\"", ""), value);
    versions[rule.pattern] = value;
    origins.erase(rule.key());
  } else {
    std::vector<std::string> names{text("{}NAME", config::versions_prefix)};
    for (const config::Key& known : config::keys) names.push_back(known.spelling());
    fail(Code::bad_config, "there is no key '{:.80}'{}", key, did_you_mean(key, names));
  }
  origins.erase(std::string(key));
}

Config Config::from_file(const fs::path& path) {
  return config::with_variables(config::read_deployment(path));
}

Config Config::from_environment() {
  const std::optional<std::string> file = environment("KERNDOCK_CONFIG");
  return file ? from_file(*file) : config::with_variables({});
}

}  // namespace kerndock
