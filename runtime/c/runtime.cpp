// Runtimes in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace kerndock::c;

namespace {

std::map<std::string, std::string> to_map(std::span<const kerndock_named_text> items) {
  std::map<std::string, std::string> map;
  for (const auto& [name, text] : items) map[KERNDOCK_NEED(name)] = KERNDOCK_NEED(text);
  return map;
}

std::map<std::string, std::string> to_map(std::span<const kerndock_named_bytes> files) {
  std::map<std::string, std::string> map;
  for (const auto& [name, data, size] : files) {
    const auto bytes = span_of(static_cast<const char*>(data), size, "a file's data");
    map[KERNDOCK_NEED(name)].assign(bytes.begin(), bytes.end());
  }
  return map;
}

}  // namespace

kerndock_status kerndock_runtime_create(const kerndock_config* config, kerndock_runtime** runtime) {
  return create(runtime, [&] {
    return config != nullptr ? kerndock::Runtime(config->value) : kerndock::Runtime();
  });
}

void kerndock_runtime_destroy(kerndock_runtime* runtime) { destroy(runtime); }

const char* kerndock_runtime_device(const kerndock_runtime* runtime) {
  return runtime != nullptr ? runtime->device.c_str() : nullptr;
}

kerndock_status kerndock_devices(kerndock_strings** names) {
  return create(names, kerndock::Runtime::devices);
}

kerndock_status kerndock_runtime_dispatch(const kerndock_runtime* runtime, const char* name,
                                          const kerndock_launch* launch,
                                          const kerndock_argument* arguments, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(runtime)->value.thread_stream().dispatch_list(
        KERNDOCK_NEED(name), to_launch(launch), to_arguments(arguments, count).list());
  });
}

kerndock_status kerndock_runtime_dispatch_on(const kerndock_runtime* runtime, void* native,
                                             int32_t gpu, const kerndock_kernel* kernel,
                                             const kerndock_launch* launch,
                                             const kerndock_argument* arguments, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(runtime)->value.dispatch_on(native, gpu, KERNDOCK_NEED(kernel)->value,
                                              to_launch(launch),
                                              to_arguments(arguments, count).list());
  });
}

kerndock_status kerndock_runtime_synchronize(const kerndock_runtime* runtime) {
  return guard([&] { KERNDOCK_NEED(runtime)->value.synchronize(); });
}

kerndock_status kerndock_runtime_kernel(const kerndock_runtime* runtime, const char* name,
                                        kerndock_kernel** kernel) {
  return create(kernel, [&] { return KERNDOCK_NEED(runtime)->value.kernel(KERNDOCK_NEED(name)); });
}

kerndock_status kerndock_runtime_kernels(const kerndock_runtime* runtime,
                                         kerndock_strings** names) {
  return create(names, [&] { return names_of(KERNDOCK_NEED(runtime)->value.kernels()); });
}

kerndock_status kerndock_runtime_global(const kerndock_runtime* runtime, const char* name,
                                        kerndock_type* type, size_t* count) {
  return guard([&] {
    const kerndock::GlobalInfo global = KERNDOCK_NEED(runtime)->value.global(KERNDOCK_NEED(name));
    std::tie(*KERNDOCK_NEED(type), *KERNDOCK_NEED(count)) =
        std::tuple(from_type(global.type), global.count);
  });
}

kerndock_status kerndock_runtime_add_source(const kerndock_runtime* runtime, const char* manifest,
                                            const kerndock_named_text* files, size_t file_count,
                                            const kerndock_named_text* defines,
                                            size_t define_count) {
  return guard([&] {
    KERNDOCK_NEED(runtime)->value.add_source(KERNDOCK_NEED(manifest),
                                             to_map(span_of(files, file_count, "files")),
                                             to_map(span_of(defines, define_count, "defines")));
  });
}

kerndock_status kerndock_runtime_add_source_bytes(
    const kerndock_runtime* runtime, const char* manifest, const kerndock_named_bytes* files,
    size_t file_count, const kerndock_named_text* defines, size_t define_count) {
  return guard([&] {
    KERNDOCK_NEED(runtime)->value.add_source(KERNDOCK_NEED(manifest),
                                             to_map(span_of(files, file_count, "files")),
                                             to_map(span_of(defines, define_count, "defines")));
  });
}

kerndock_status kerndock_runtime_add_file(const kerndock_runtime* runtime, const char* file,
                                          const char* entry, kerndock_kernel** kernel) {
  return kerndock_runtime_add_file_with_flags(runtime, file, entry, nullptr, 0, nullptr, kernel);
}

kerndock_status kerndock_runtime_add_file_with_flags(const kerndock_runtime* runtime,
                                                     const char* file, const char* entry,
                                                     const char* const* flags, size_t flag_count,
                                                     const char* folder, kerndock_kernel** kernel) {
  return create(kernel, [&] {
    const std::vector<std::string> words = to_strings(flags, flag_count, "flags");
    return KERNDOCK_NEED(runtime)->value.add_file(KERNDOCK_NEED(file), KERNDOCK_NEED(entry), words,
                                                  or_empty(folder));
  });
}

namespace {

void give_lists(const kerndock::ReloadReport& report, kerndock_strings** added,
                kerndock_strings** replaced, kerndock_strings** problems) {
  std::array lists{std::pair(added, std::make_unique<kerndock_strings>(report.added)),
                   std::pair(replaced, std::make_unique<kerndock_strings>(report.replaced)),
                   std::pair(problems, std::make_unique<kerndock_strings>(report.problems))};
  for (auto& [place, list] : lists) {
    if (place != nullptr) *place = list.release();
  }
}

}  // namespace

kerndock_status kerndock_runtime_reload(const kerndock_runtime* runtime, kerndock_strings** added,
                                        kerndock_strings** replaced, kerndock_strings** problems) {
  return guard(
      [&] { give_lists(KERNDOCK_NEED(runtime)->value.reload(), added, replaced, problems); });
}

kerndock_status kerndock_runtime_add_path(const kerndock_runtime* runtime, const char* path,
                                          kerndock_strings** added, kerndock_strings** replaced,
                                          kerndock_strings** problems) {
  return guard([&] {
    give_lists(KERNDOCK_NEED(runtime)->value.add_path(KERNDOCK_NEED(path)), added, replaced,
               problems);
  });
}

kerndock_status kerndock_runtime_wrap(const kerndock_runtime* runtime, kerndock_type type,
                                      void* data, size_t rank, const int64_t* shape,
                                      const int64_t* strides, kerndock_buffer** buffer) {
  return create(buffer, [&] {
    return KERNDOCK_NEED(runtime)->value.wrap(to_type(type), data, to_layout(rank, shape, strides));
  });
}

kerndock_status kerndock_runtime_memory(const kerndock_runtime* runtime, const char* device,
                                        kerndock_memory* memory) {
  return guard([&] {
    const kerndock::MemoryStats pool = KERNDOCK_NEED(runtime)->value.memory(or_empty(device));
    *KERNDOCK_NEED(memory) = {pool.used,        pool.peak,        pool.reserved,    pool.limit,
                              pool.allocations, pool.device_free, pool.device_total};
  });
}

kerndock_status kerndock_runtime_trim_memory(const kerndock_runtime* runtime, const char* device) {
  return guard([&] { KERNDOCK_NEED(runtime)->value.trim_memory(or_empty(device)); });
}

kerndock_status kerndock_runtime_health(const kerndock_runtime* runtime) {
  return guard([&] {
    const kerndock::Health health = KERNDOCK_NEED(runtime)->value.health();
    if (!health.ok()) throw kerndock::Error(kerndock::Code::device_fault, health.problem);
  });
}

kerndock_status kerndock_runtime_restarts(const kerndock_runtime* runtime, const char* plugin,
                                          uint64_t* restarts, bool* is_set_aside) {
  return guard([&] {
    *KERNDOCK_NEED(restarts) = 0;
    *KERNDOCK_NEED(is_set_aside) = false;
    const kerndock::Health health = KERNDOCK_NEED(runtime)->value.health();
    for (const kerndock::WorkerReport& worker : health.workers) {
      if (plugin != nullptr && worker.plugin != plugin) continue;
      *restarts += worker.restarts;
      *is_set_aside = *is_set_aside || worker.is_set_aside;
    }
  });
}

kerndock_status kerndock_runtime_stats(const kerndock_runtime* runtime, const char* name,
                                       uint64_t* calls, double* host_milliseconds,
                                       double* device_milliseconds) {
  return guard([&] {
    kerndock::KernelStats totals{KERNDOCK_NEED(name)};
    for (const kerndock::KernelStats& kernel : KERNDOCK_NEED(runtime)->value.stats()) {
      if (kernel.name == totals.name) totals = kernel;
    }
    std::tie(*KERNDOCK_NEED(calls), *KERNDOCK_NEED(host_milliseconds),
             *KERNDOCK_NEED(device_milliseconds)) =
        std::tuple(totals.calls, totals.host_time.count(), totals.device_time.count());
  });
}
