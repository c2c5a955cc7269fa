/* Passes or reads every struct of release 0.1's C API, as that release's headers lay it out. */

#include <kerndock/kerndock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef KERNDOCK_ON_GPU
#error "these are not the headers of release 0.1"
#endif

static void check(int holds, int line) {
  if (holds) return;
  printf("line %d; last error: %s\n", line, kerndock_last_error());
  exit(1);
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == KERNDOCK_OK)

int main(void) {
  const kerndock_named_text files[2] = {
      {"k.cu",
       "#include \"scale.cuh\"\n"
       "__global__ void ends(const float* x, const float* unused, float* out, float a, int step) {\n"
       "  out[blockIdx.x] = scale * a * x[blockIdx.x * step] + blockDim.x;\n"
       "}\n"},
      {"scale.cuh", "constexpr float scale = 10;\n"}};
  kerndock_runtime* runtime = NULL;
  kerndock_stream* stream = NULL;
  kerndock_kernel* kernel = NULL;
  OK(kerndock_runtime_create(NULL, &runtime));
  OK(kerndock_stream_create(runtime, NULL, 0, &stream));
  OK(kerndock_runtime_add_source(
      runtime,
      "plugin.name = 'old'\n[kernels.ends]\nsource = 'k.cu'\n"
      "params = ['in f32 x[n : step]', 'in optional f32 unused[n]', 'out f32 out[n]', 'f32 a',\n"
      "          'i32 step']",
      files, 2, NULL, 0));

  OK(kerndock_runtime_kernel(runtime, "old.ends", &kernel));
  const kerndock_parameter* unused = kerndock_kernel_parameter(kernel, 1);
  CHECK(strcmp(unused->name, "unused") == 0 && strstr(unused->spelling, "optional") != NULL);
  CHECK(unused->role == KERNDOCK_ROLE_IN && unused->flags == KERNDOCK_FLAG_OPTIONAL);
  CHECK(unused->type_count == 1 && unused->types[0] == KERNDOCK_F32);
  CHECK(unused->rank == 1 && strcmp(unused->extents[0], "n") == 0);

  const float x[3] = {1, 2, 3};
  const int64_t two = 2;
  float out[2] = {0};
  kerndock_buffer* buffer = NULL;
  OK(kerndock_stream_allocate(stream, KERNDOCK_F32, 1, &two, &buffer));
  /* Some are made by the library, and some filled in here. */
  kerndock_argument call[4] = {
      {KERNDOCK_ARG_INPUT, 1, KERNDOCK_F32, x, 3, &two, &two, NULL},
      kerndock_arg_null(),
      kerndock_arg_buffer(buffer),
      kerndock_arg_named("a", kerndock_arg_scalar(KERNDOCK_I64, &two))};
  kerndock_launch launch = {1, 1, {2}, {1}, 0};
  OK(kerndock_stream_dispatch_kernel(stream, kernel, &launch, call, 4));
  OK(kerndock_stream_download(stream, buffer, out, 2));
  CHECK(out[0] == 21 && out[1] == 61);
  call[2] = kerndock_arg_output(KERNDOCK_F32, out, 2);
  call[3].data = &x[0];
  call[3].type = KERNDOCK_F32;
  OK(kerndock_runtime_dispatch(runtime, "ends", &launch, call, 4));
  CHECK(out[0] == 11 && out[1] == 31);
  launch.grid_axes = 4;
  CHECK(kerndock_runtime_dispatch(runtime, "ends", &launch, call, 4) == KERNDOCK_ERROR_BAD_LAUNCH);

  struct {
    kerndock_memory memory;
    uint64_t after;
  } report = {{0}, 12345};
  OK(kerndock_runtime_memory(runtime, NULL, &report.memory));
  CHECK(report.memory.used >= sizeof out && report.after == 12345);

  kerndock_buffer_destroy(buffer);
  kerndock_kernel_destroy(kernel);
  kerndock_stream_destroy(stream);
  kerndock_runtime_destroy(runtime);
  return 0;
}
