#include "config/read_deployment.hpp"

#include <utility>

#include "backend/backends.hpp"
#include "base/encoding.hpp"
#include "base/toml.hpp"
#include "config/keys.hpp"
#include "config/settings.hpp"
#include "config/versions.hpp"
#include "manifest/read_variant.hpp"

namespace kerndock::config {
namespace {

class FileReader {
 public:
  explicit FileReader(const fs::path& path)
      : path_(path), folder_(fs::absolute(path).parent_path()) {}

  Config read() && {
    const std::string source = read_text_file(path_, max_toml_bytes);
    const TomlValue root = TomlValue::parse(source, path_, Code::bad_config);
    root.allow_only({"device", "sync", "plugins", "aliases", "kernels", "memory", "jit", "log",
                     "pipelines", "graphs"});
    for (const TomlValue& member : root.members()) {
      if (member.key() == "aliases") {
        for (const TomlValue& alias : member.members()) read_alias(alias);
      } else if (member.key() == "pipelines") {
        config_.pipelines = source;
        config_.origins["pipelines"] = path_;
        std::ignore = read_pipelines(config_);
      } else if (member.key() == "kernels") {
        for (const TomlValue& kernel : member.members()) read_override(kernel, {kernel.key()});
      } else if (member.key() == "device" || member.key() == "sync") {
        read_key("", member);
      } else {
        for (const TomlValue& value : member.members()) read_key(member.key(), value);
      }
    }
    return std::move(config_);
  }

 private:
  void note(const std::string& key, const TomlValue& value) {
    config_.origins[key] = text("{}:{}", path_.native(), value.line());
  }

  void read_key(std::string_view table, const TomlValue& value) {
    if (table == "plugins" && value.key() == "versions") return read_versions(value);
    std::vector<std::string> names;
    if (table == "plugins") names.emplace_back("versions");
    for (const Key& key : keys) {
      if (key.table != table) continue;
      names.emplace_back(key.name);
      if (key.name != value.key()) continue;
      std::visit([&](auto member) { take(value, config_.*member); }, key.member);
      value.blame([&] { check_values(config_); });
      return note(key.spelling(), value);
    }
    value.refuse(
        text("[{}] has no key '{:.80}'{}", table, value.key(), did_you_mean(value.key(), names)));
  }

  static void take(const TomlValue& value, std::string& field) { field = value.string(); }
  static void take(const TomlValue& value, bool& field) { field = value.boolean(); }
  static void take(const TomlValue& value, std::uint64_t& field) {
    field = parsed(value, parse_size);
  }
  static void take(const TomlValue& value, Duration& field) {
    field = parsed(value, parse_duration);
  }
  static void take(const TomlValue& value, int& field) { field = parsed(value, parse_number); }
  template <class Field>
  static Field parsed(const TomlValue& value,
                      Field (&parse)(std::string_view, const std::string&)) {
    const bool is_number = value.kind() == TomlValue::Kind::integer;
    const std::string spelling = is_number ? std::to_string(value.integer()) : value.string();
    return value.blame([&] { return parse(value.key(), spelling); });
  }
  void take(const TomlValue& value, fs::path& field) const {
    if (value.string().empty()) value.refuse(text("{} can't be an empty path", value.key()));
    field = (folder_ / value.string()).lexically_normal();
  }
  template <class Item>
  void take(const TomlValue& value, std::vector<Item>& field) const {
    // It would mean the opposite of what it seems to.
    if ((value.key() == "allow" || value.key() == "trust") && value.one_or_more().empty()) {
      value.refuse(text("{0} lists nothing; leave it out to {0} all", value.key()));
    }
    for (const TomlValue& item : value.one_or_more()) take(item, field.emplace_back());
  }

  void read_versions(const TomlValue& table) {
    for (const TomlValue& entry : table.members()) {
      const std::string& range = config_.versions[entry.key()] = entry.string();
      note(entry.blame([&] { return VersionRule(entry.key(), range).key(); }), entry);
    }
    table.blame([&] { version_rules(config_); });
  }

  void read_alias(const TomlValue& alias) {
    config_.aliases[alias.key()] = alias.string();
    note("aliases." + alias.key(), alias);
  }

  void read_override(const TomlValue& table, const KernelOverride& subject) {
    for (const TomlValue& value : table.members()) {
      const bool is_table = value.kind() == TomlValue::Kind::table;
      if (is_table && subject.arch.empty() && backend::is_target(value.key())) {
        read_override(value, {subject.kernel, value.key()});
      } else if (is_table) {
        value.refuse(
            text("'{0}' is not cpu or an architecture such as sm_90; a full name needs quotes, as "
                 "in [kernels.\"{1}.{0}\"]",
                 value.key(), subject.kernel));
      } else if (value.key() != "block") {
        value.refuse(text("an override has no key '{:.80}'{}", value.key(),
                          did_you_mean(value.key(), std::array{std::string("block")})));
      } else {
        note(key_of(config_.overrides.emplace_back(
                 KernelOverride{subject.kernel, subject.arch, manifest::read_axes(value)})),
             value);
      }
    }
  }

  fs::path path_;
  fs::path folder_;
  Config config_;
};

}  // namespace

Config read_deployment(const fs::path& path) { return FileReader(path).read(); }

}  // namespace kerndock::config
