/* A plugin written against version 1 of the ABI, and nothing else.
 *
 * FROZEN: every later runtime must load it as it is. The sizes are those of version 1, so when the
 * structs grow, this still looks like a plugin that was built before they did. */

#include <kerndock/plugin.h>
#include <string.h>

__attribute__((section(".kerndock"), used)) static const char manifest[] =
    "# kerndock-abi 1\n"
    "[plugin]\n"
    "name = \"version1\"\n"
    "version = \"1.0.0\"\n"
    "[kernels.count_from]\n"
    "source = \"count.cu\"\n"
    "params = [\"i32 first\", \"out i32 out[n]\"]\n"
    "grid = \"n\"\n"
    "block = 1\n"
    "[kernels.refuse]\n"
    "source = \"refuse.cpp\"\n"
    "host = \"refuse\"\n"
    "params = []\n";

static const char ptx[] =
    ".version 7.0\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".visible .entry count(.param .s32 first, .param .u64 out) {\n"
    "  .reg .b32 %i, %value;\n"
    "  .reg .b64 %address;\n"
    "  mov.u32 %i, %ctaid.x;\n"
    "  ld.param.s32 %value, [first];\n"
    "  ld.param.u64 %address, [out];\n"
    "  add.s32 %value, %value, %i;\n"
    "  mad.wide.u32 %address, %i, 4, %address;\n"
    "  st.s32 [%address], %value;\n"
    "}\n";

static int32_t count_on_cpu(const kerndock_cpu_launch* launch, uint64_t block, uint64_t count) {
  int32_t first = 0;
  int32_t* out = NULL;
  memcpy(&first, launch->arguments[0], sizeof first);
  memcpy(&out, launch->arguments[1], sizeof out);
  for (; count > 0; --count, ++block) out[block] = first + (int32_t)block;
  return 0;
}

static int32_t refuse(const kerndock_host_call* call) {
  call->log(call, KERNDOCK_LOG_WARN, "about to refuse");
  call->fail(call, "it always refuses");
  return 1;
}

static const uint32_t sizes[] = {4, 8};

static const kerndock_symbol on_gpu = {.size = 64, .name = "count_from", .device_name = "count"};
static const kerndock_symbol on_cpu = {.size = 64,
                                       .name = "count_from",
                                       .parameter_count = 2,
                                       .parameter_sizes = sizes,
                                       .cpu_kernel = count_on_cpu};
static const kerndock_symbol on_host = {.size = 64, .name = "refuse", .host_function = refuse};
static const kerndock_symbol* const symbols[] = {&on_gpu, &on_cpu, &on_host};

static const kerndock_image gpu_image = {.size = 64,
                                         .kind = KERNDOCK_IMAGE_PTX,
                                         .source = "count.cu",
                                         .target = "sm_75",
                                         .data = ptx,
                                         .data_size = sizeof ptx - 1,
                                         .symbols = &symbols[0],
                                         .symbol_count = 1};
static const kerndock_image cpu_image = {.size = 64,
                                         .kind = KERNDOCK_IMAGE_CPU,
                                         .source = "count.cu",
                                         .symbols = &symbols[1],
                                         .symbol_count = 1};
static const kerndock_image host_image = {.size = 64,
                                          .kind = KERNDOCK_IMAGE_HOST,
                                          .source = "refuse.cpp",
                                          .symbols = &symbols[2],
                                          .symbol_count = 1};
static const kerndock_image* const images[] = {&gpu_image, &cpu_image, &host_image};

KERNDOCK_PLUGIN_ROOT static const kerndock_plugin plugin = {
    .size = 32, .abi_version = 1, .manifest = manifest, .images = images, .image_count = 3};

const kerndock_plugin* kerndock_plugin_entry(void) { return &plugin; }
