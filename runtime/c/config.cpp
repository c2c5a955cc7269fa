// Settings in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace kerndock::c;

kerndock_status kerndock_config_load(const char* path, kerndock_config** config) {
  return create(config, [&] {
    return path != nullptr ? kerndock::Config::from_file(path)
                           : kerndock::Config::from_environment();
  });
}

kerndock_status kerndock_config_create(kerndock_config** config) {
  return create(config, [] { return kerndock::Config{}; });
}

kerndock_status kerndock_config_set(kerndock_config* config, const char* key, const char* value) {
  return guard([&] { KERNDOCK_NEED(config)->value.set(KERNDOCK_NEED(key), KERNDOCK_NEED(value)); });
}

kerndock_status kerndock_config_set_block(kerndock_config* config, const char* kernel,
                                          const char* arch, size_t axes, const int64_t* block) {
  return guard([&] {
    KERNDOCK_NEED(config)->value.overrides.push_back(
        {KERNDOCK_NEED(kernel), std::string(or_empty(arch)), to_axes(axes, block)});
  });
}

kerndock_status kerndock_config_set_log_sink(kerndock_config* config, kerndock_log_sink* sink,
                                             void* user) {
  return guard([&] {
    KERNDOCK_NEED(config)->value.log_sink = [take = KERNDOCK_NEED(sink), user](
                                                std::string_view level, std::string_view message) {
      take(std::string(level).c_str(), std::string(message).c_str(), user);
    };
  });
}

void kerndock_config_destroy(kerndock_config* config) { destroy(config); }
