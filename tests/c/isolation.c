/* What a host in C99 learns of an isolated plugin's crash. */

#include "checks.h"

int main(void) {
  kerndock_config* config = NULL;
  kerndock_runtime* runtime = NULL;
  kerndock_stream* stream = NULL;
  uint64_t restarts = 0;
  bool is_set_aside = true;
  OK(kerndock_config_load(NULL, &config));
  OK(kerndock_config_set(config, "plugins.paths", KERNDOCK_TEST_PLUGINS "/../test_faulty.so"));
  OK(kerndock_config_set(config, "plugins.isolate", "faulty"));
  OK(kerndock_config_set(config, "plugins.timeout", "1min"));
  const kerndock_status status = kerndock_runtime_create(config, &runtime);
  kerndock_config_destroy(config);
  if (status != KERNDOCK_OK) return status_without_a_runtime();

  OK(kerndock_stream_create(runtime, NULL, 0, &stream));
  OK(kerndock_stream_dispatch(stream, "faulty.exit", NULL, NULL, 0));
  REFUSED(kerndock_stream_synchronize(stream), KERNEL_FAILED, "status 3");
  CHECK(same(kerndock_last_error_kernel(), "faulty.exit"));
  REFUSED(kerndock_stream_dispatch(stream, "none", NULL, NULL, 0), NOT_FOUND, "none");
  CHECK(same(kerndock_last_error_kernel(), ""));
  OK(kerndock_runtime_health(runtime));
  OK(kerndock_runtime_restarts(runtime, NULL, &restarts, &is_set_aside));
  CHECK(restarts == 1 && !is_set_aside);
  OK(kerndock_runtime_restarts(runtime, "blas", &restarts, &is_set_aside));
  CHECK(restarts == 0);
  kerndock_stream_destroy(stream);
  kerndock_runtime_destroy(runtime);
  return failures != 0;
}
