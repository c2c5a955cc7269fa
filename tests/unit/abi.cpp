// Built plugins and compiled C programs depend on every number here. A struct that starts with its
// size may grow at its end, and no other may change.

#include <cstddef>

#include "kerndock/kerndock.h"
#include "kerndock/plugin.h"
#include "support/checks.hpp"

namespace {

using Offsets = std::vector<std::size_t>;

#define AT(field) offsetof(Struct, field)

TEST_CASE("the ABI's structs keep their layout") {
  {
    using Struct = kerndock_plugin;
    CHECK(Offsets{AT(size), AT(abi_version), AT(manifest), AT(images), AT(image_count), AT(sources),
                  AT(tuning), sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40, 48});
  }
  {
    using Struct = kerndock_image;
    CHECK(Offsets{AT(size), AT(kind), AT(source), AT(target), AT(data), AT(data_size),
                  AT(absent_because), AT(symbols), AT(symbol_count), AT(assembled_with),
                  sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72});
  }
  {
    using Struct = kerndock_symbol;
    CHECK(Offsets{AT(size), AT(parameter_count), AT(name), AT(parameter_sizes),
                  AT(target_alignments), AT(device_name), AT(cpu_kernel), AT(cpu_global),
                  AT(host_function), AT(cpu_outline), AT(absent_because), AT(from_source_because),
                  sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88});
  }
  {
    using Struct = kerndock_cpu_launch;
    CHECK(Offsets{AT(size), AT(grid), AT(block), AT(shared_bytes), AT(arguments), AT(fail),
                  AT(flags), AT(shared), AT(barrier), AT(wait), AT(finish_block), AT(note),
                  AT(static_shared), AT(line), AT(textures), AT(texture_count), sizeof(Struct)} ==
          Offsets{0, 4, 16, 28, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128});
  }
  {
    using Struct = kerndock_cpu_texture;
    CHECK(Offsets{AT(size), AT(rank), AT(data), AT(extents), AT(strides), AT(texel), AT(lanes),
                  AT(lane_bytes), AT(edge), AT(flags),
                  sizeof(Struct)} == Offsets{0, 4, 8, 16, 40, 64, 68, 72, 76, 80, 88});
  }
  {
    using Struct = kerndock_cpu_outline;
    CHECK(Offsets{AT(size), AT(static_shared_bytes), AT(block), AT(largest_block), AT(cluster),
                  AT(largest_cluster), AT(needs_cluster),
                  sizeof(Struct)} == Offsets{0, 4, 8, 20, 32, 44, 48, 52});
  }
  {
    using Struct = kerndock_cpu_line;
    CHECK(Offsets{AT(file), AT(number), sizeof(Struct)} == Offsets{0, 8, 16});
  }
  {
    using Struct = kerndock_cpu_wait;
    CHECK(Offsets{AT(size), AT(kind), AT(thread), AT(present), AT(block), AT(key), AT(value),
                  AT(lanes), AT(name),
                  sizeof(Struct)} == Offsets{0, 4, 8, 12, 16, 24, 32, 40, 48, 56});
  }
  {
    using Struct = kerndock_value;
    CHECK(Offsets{AT(size), AT(kind), AT(type), AT(data), AT(count), AT(name), AT(type_code),
                  AT(shape), AT(strides), AT(rank), AT(place),
                  sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 68, 72});
  }
  {
    using Struct = kerndock_geometry;
    CHECK(Offsets{AT(size), AT(grid_axes), AT(block_axes), AT(grid), AT(block), AT(shared_bytes),
                  sizeof(Struct)} == Offsets{0, 4, 6, 8, 32, 56, 64});
  }
  {
    using Struct = kerndock_host_call;
    CHECK(Offsets{AT(size), AT(device), AT(stream), AT(arguments), AT(counts), AT(extent),
                  AT(dispatch), AT(log), AT(fail), AT(state),
                  sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72});
  }
  {
    using Struct = kerndock_state_kind;
    CHECK(Offsets{AT(size), AT(survives), AT(name), AT(make), AT(context), AT(destroy),
                  sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40});
  }
}

TEST_CASE("the ABI's constants keep their values") {
  using Values = std::vector<int>;
  CHECK(Values{KERNDOCK_IMAGE_CUBIN, KERNDOCK_IMAGE_PTX, KERNDOCK_IMAGE_CPU, KERNDOCK_IMAGE_HOST} ==
        Values{1, 2, 3, 4});
  CHECK(Values{KERNDOCK_CPU_DONE, KERNDOCK_CPU_FAILED, KERNDOCK_CPU_BAD_LAUNCH,
               KERNDOCK_CPU_UNSUPPORTED} == Values{0, 1, 2, 3});
  CHECK(Values{KERNDOCK_WAIT_LANES, KERNDOCK_WAIT_PLACE, KERNDOCK_WAIT_TURN} == Values{1, 2, 3});
  CHECK(Values{KERNDOCK_CPU_X86_64_V3, KERNDOCK_CPU_WATCHED} == Values{1, 2});
  CHECK(Values{KERNDOCK_NOTE_SHARED, KERNDOCK_NOTE_ATOMIC, KERNDOCK_NOTE_ORDER} == Values{1, 2, 3});
  CHECK(Values{KERNDOCK_LOG_DEBUG, KERNDOCK_LOG_INFO, KERNDOCK_LOG_WARN, KERNDOCK_LOG_ERROR} ==
        Values{1, 2, 3, 4});
  CHECK(Values{KERNDOCK_VALUE_NULL, KERNDOCK_VALUE_SCALAR, KERNDOCK_VALUE_BUFFER,
               KERNDOCK_VALUE_CONST_BUFFER} == Values{0, 1, 2, 3});
  CHECK(Values{KERNDOCK_VALUE_ARRAY, KERNDOCK_VALUE_CONST_ARRAY, KERNDOCK_VALUE_TYPE} ==
        Values{4, 5, 6});
  CHECK(Values{KERNDOCK_ON_HOST, KERNDOCK_ON_DEVICE, KERNDOCK_ON_GPU(0), KERNDOCK_ON_GPU(3)} ==
        Values{-1, 0, 1, 4});
}

TEST_CASE("the C API's structs keep their layout") {
  {
    using Struct = kerndock_argument;
    CHECK(Offsets{AT(kind), AT(rank), AT(type), AT(data), AT(count), AT(shape), AT(strides),
                  AT(name), sizeof(Struct)} == Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56});
  }
  {
    using Struct = kerndock_launch;
    CHECK(Offsets{AT(grid_axes), AT(block_axes), AT(grid), AT(block), AT(shared_bytes),
                  sizeof(Struct)} == Offsets{0, 4, 8, 32, 56, 64});
  }
  {
    using Struct = kerndock_parameter;
    CHECK(Offsets{AT(name), AT(spelling), AT(role), AT(flags), AT(type_count), AT(types), AT(rank),
                  AT(extents), sizeof(Struct)} == Offsets{0, 8, 16, 20, 24, 32, 40, 48, 56});
  }
  {
    using Struct = kerndock_memory;
    CHECK(Offsets{AT(used), AT(peak), AT(reserved), AT(limit), AT(allocations), AT(device_free),
                  AT(device_total), sizeof(Struct)} == Offsets{0, 8, 16, 24, 32, 40, 48, 56});
  }
  {
    using Struct = kerndock_named_text;
    CHECK(Offsets{AT(name), AT(text), sizeof(Struct)} == Offsets{0, 8, 16});
  }
}

TEST_CASE("the C API's constants keep their values") {
  using Values = std::vector<int>;
  CHECK(Values{KERNDOCK_ARG_NULL, KERNDOCK_ARG_SCALAR, KERNDOCK_ARG_INPUT, KERNDOCK_ARG_OUTPUT,
               KERNDOCK_ARG_BUFFER, KERNDOCK_ARG_VALUE} == Values{1, 2, 3, 4, 5, 6});
  CHECK(Values{KERNDOCK_ROLE_SCALAR, KERNDOCK_ROLE_COMPUTED, KERNDOCK_ROLE_IN, KERNDOCK_ROLE_OUT,
               KERNDOCK_ROLE_INOUT, KERNDOCK_ROLE_SCRATCH} == Values{0, 1, 2, 3, 4, 5});
  CHECK(Values{KERNDOCK_FLAG_OPTIONAL, KERNDOCK_FLAG_ZEROED, KERNDOCK_FLAG_INFERABLE} ==
        Values{1, 2, 4});
  // Callers size the array that `kerndock_stream_plan_output` fills by it.
  CHECK(int{KERNDOCK_MAX_RANK} == 8);
}

}  // namespace
