/* The C API, from C99, on the device that KERNDOCK_DEVICE names. */

#include "checks.h"

static const float x[3] = {1, 2, 3};
static const float y[3] = {10, 20, 30};
static const double two = 2;

static kerndock_buffer* upload(kerndock_stream* stream, const float* values) {
  const int64_t count = 3;
  kerndock_buffer* buffer = NULL;
  OK(kerndock_stream_allocate(stream, KERNDOCK_F32, 1, &count, &buffer));
  OK(kerndock_stream_upload(stream, values, 3, buffer));
  return buffer;
}

static int holds(kerndock_stream* stream, const kerndock_buffer* buffer, float a, float b,
                 float c) {
  float values[3] = {0};
  OK(kerndock_stream_download(stream, buffer, values, 3));
  return values[0] == a && values[1] == b && values[2] == c;
}

static void host_memory_is_passed_by_position_or_name(const kerndock_runtime* runtime) {
  float out[3] = {0};
  const int32_t count = 2;
  const kerndock_launch launch = {.block_axes = 1, .block = {4096}};
  kerndock_argument call[5] = {
      kerndock_arg_scalar(KERNDOCK_F64, &two), kerndock_arg_input(KERNDOCK_F32, x, 3),
      kerndock_arg_input(KERNDOCK_F32, y, 3), kerndock_arg_output(KERNDOCK_F32, out, 3),
      kerndock_arg_named("n", kerndock_arg_scalar(KERNDOCK_I32, &count))};
  OK(kerndock_runtime_dispatch(runtime, "saxpy", NULL, call, 5));
  CHECK(out[0] == 12 && out[1] == 24 && out[2] == 0);
  OK(kerndock_runtime_dispatch(runtime, "axpy_alias", NULL, call, 4));
  CHECK(out[2] == 36);

  REFUSED(kerndock_runtime_dispatch(runtime, "saxpy", &launch, call, 4), BAD_LAUNCH, "4096");
  REFUSED(kerndock_runtime_dispatch(runtime, "saxpi", NULL, call, 4), NOT_FOUND, "saxpy");
  call[2].count = 2;
  REFUSED(kerndock_runtime_dispatch(runtime, "saxpy", NULL, call, 4), BAD_ARGUMENT,
          "blas.saxpy: y has 2 elements, but n = 3 (from x)");
  call[2] = kerndock_arg_input(KERNDOCK_F32, NULL, 3);
  REFUSED(kerndock_runtime_dispatch(runtime, "saxpy", NULL, call, 4), BAD_ARGUMENT,
          "arguments[2]: host memory is a null pointer");
  call[2] = kerndock_arg_input(99, y, 3);
  REFUSED(kerndock_runtime_dispatch(runtime, "saxpy", NULL, call, 4), BAD_ARGUMENT,
          "99 is not a kerndock_type");
  call[2] = call[3] = call[1];
  REFUSED(kerndock_runtime_dispatch(runtime, "saxpy", NULL, call, 4), BAD_ARGUMENT, "read-only");
}

static void shapes_and_nulls_are_passed(const kerndock_runtime* runtime) {
  const float matrix[6] = {1, 2, 3, 4, 5, 6};
  const int64_t shape[2] = {2, 2};
  const int64_t strides[2] = {3, 1};
  float sums[2] = {0};
  kerndock_argument call[3] = {
      kerndock_arg_shaped(kerndock_arg_input(KERNDOCK_F32, matrix, 6), 2, shape, strides),
      kerndock_arg_output(KERNDOCK_F32, sums, 2), kerndock_arg_null()};
  OK(kerndock_runtime_dispatch(runtime, "row_sums", NULL, call, 3));
  CHECK(sums[0] == 3 && sums[1] == 9);
  call[0].count = 4;
  REFUSED(kerndock_runtime_dispatch(runtime, "row_sums", NULL, call, 3), BAD_ARGUMENT, "spans 5");
}

static void a_schema_is_read(const kerndock_runtime* runtime, kerndock_stream* stream) {
  kerndock_kernel* kernel = NULL;
  OK(kerndock_runtime_kernel(runtime, "blas.transpose", &kernel));
  CHECK(same(kerndock_kernel_name(kernel), "blas.transpose"));
  CHECK(same(kerndock_kernel_doc(kernel), "out = x, with its rows as columns"));
  CHECK(kerndock_kernel_parameter_count(kernel) == 4 && !kerndock_kernel_parameter(kernel, 4));
  const kerndock_parameter* out = kerndock_kernel_parameter(kernel, 1);
  CHECK(same(out->name, "out") && out->role == KERNDOCK_ROLE_OUT && out->flags == 0);
  CHECK(out->type_count == 12 && out->types[0] == KERNDOCK_F32 && out->types[3] == KERNDOCK_BF16);
  CHECK(out->rank == 2 && same(out->extents[0], "cols"));
  CHECK(kerndock_kernel_parameter(kernel, 2)->flags == KERNDOCK_FLAG_INFERABLE);

  const int16_t values[6] = {0};
  const int64_t given[2] = {2, 3};
  const kerndock_argument input =
      kerndock_arg_shaped(kerndock_arg_input(KERNDOCK_I16, values, 6), 2, given, NULL);
  kerndock_type type = 0;
  size_t rank = 0;
  int64_t shape[KERNDOCK_MAX_RANK] = {0};
  OK(kerndock_stream_plan_output(stream, kernel, NULL, &input, 1, "out", &type, &rank, shape));
  CHECK(type == KERNDOCK_I16 && rank == 2 && shape[0] == 3 && shape[1] == 2);
  kerndock_kernel_destroy(kernel);

  OK(kerndock_runtime_kernel(runtime, "add_twice", &kernel));
  CHECK(same(kerndock_kernel_extent(kernel, 0), "n") && !kerndock_kernel_extent(kernel, 1));
  kerndock_kernel_destroy(kernel);
}

static void types_have_the_names_that_a_manifest_gives_them(void) {
  const char* names[] = {"bool", "i8",   "i16", "i32", "i64", "u8",   "u16",   "u32",      "u64",
                         "f16",  "bf16", "f32", "f64", "c64", "c128", "f32x3", "bytes<24>"};
  const kerndock_type types[] = {
      KERNDOCK_BOOL,     KERNDOCK_I8,  KERNDOCK_I16,  KERNDOCK_I32,
      KERNDOCK_I64,      KERNDOCK_U8,  KERNDOCK_U16,  KERNDOCK_U32,
      KERNDOCK_U64,      KERNDOCK_F16, KERNDOCK_BF16, KERNDOCK_F32,
      KERNDOCK_F64,      KERNDOCK_C64, KERNDOCK_C128, KERNDOCK_VECTOR(KERNDOCK_F32, 3),
      KERNDOCK_BYTES(24)};
  kerndock_type type = 0;
  for (size_t i = 0; i < sizeof types / sizeof *types; ++i) {
    CHECK(kerndock_type_named(names[i], &type) == KERNDOCK_OK && type == types[i]);
  }
  CHECK(kerndock_type_size(KERNDOCK_VECTOR(KERNDOCK_F32, 3)) == 12);
  CHECK(kerndock_type_size(KERNDOCK_STRUCT) == 0);
  REFUSED(kerndock_type_named("float", &type), BAD_ARGUMENT, "did you mean f32?");
}

static kerndock_status double_it(kerndock_stream* stream, void* buffer) {
  const kerndock_argument values = kerndock_arg_buffer(buffer);
  const kerndock_argument call[4] = {kerndock_arg_scalar(KERNDOCK_F32, x), values, values, values};
  return kerndock_stream_dispatch(stream, "saxpy", NULL, call, 4);
}

static void buffers_events_and_graphs_work(kerndock_stream* stream) {
  kerndock_buffer* first = upload(stream, x);
  kerndock_buffer* second = upload(stream, y);
  kerndock_buffer* part = NULL;
  kerndock_graph* graph = NULL;
  kerndock_event* event = NULL;
  kerndock_strings* text = NULL;
  int32_t ready = 0;
  size_t launches = 0;
  const kerndock_argument change = kerndock_arg_named("a", kerndock_arg_scalar(KERNDOCK_F64, &two));

  REFUSED(kerndock_stream_record(stream, double_it, NULL, &graph), BAD_ARGUMENT, "null pointer");
  OK(kerndock_stream_record(stream, double_it, first, &graph));
  CHECK(kerndock_graph_size(graph) == 1 && holds(stream, first, 1, 2, 3));
  OK(kerndock_stream_replay(stream, graph));
  OK(kerndock_graph_set(graph, 0, &change, 1));
  OK(kerndock_graph_replace(graph, first, second));
  OK(kerndock_stream_replay(stream, graph));
  CHECK(holds(stream, first, 2, 4, 6) && holds(stream, second, 30, 60, 90));
  OK(kerndock_graph_to_graphviz(graph, &text));
  CHECK(strstr(kerndock_strings_at(text, 0), "blas.saxpy") != NULL);
  kerndock_strings_destroy(text);
  OK(kerndock_graph_optimize(graph));
  OK(kerndock_graph_launches(graph, &launches));
  OK(kerndock_graph_explain(graph, &text));
  CHECK(launches == 1 &&
        strstr(kerndock_strings_at(text, 0), "0: blas.saxpy: as recorded") != NULL);
  REFUSED(kerndock_graph_launches(graph, NULL), BAD_ARGUMENT, "null pointer");

  OK(kerndock_buffer_slice(second, 1, 2, &part));
  CHECK(kerndock_buffer_shape(part)[0] == 2 &&
        same(kerndock_buffer_device(part), kerndock_stream_device(stream)));
  OK(kerndock_stream_fill(stream, part, KERNDOCK_F64, &two));
  OK(kerndock_stream_copy(stream, second, first));
  OK(kerndock_stream_event(stream, &event));
  OK(kerndock_event_synchronize(event));
  OK(kerndock_event_ready(event, &ready));
  CHECK(ready && holds(stream, first, 30, 2, 2));

  kerndock_strings_destroy(text);
  kerndock_event_destroy(event);
  kerndock_graph_destroy(graph);
  kerndock_buffer_destroy(part);
  kerndock_buffer_destroy(second);
  kerndock_buffer_destroy(first);
}

static void count_call(kerndock_status status, void* calls) {
  if (status == KERNDOCK_OK) ++*(int*)calls;
}

static void callbacks_and_limited_waits_work(kerndock_stream* stream) {
  kerndock_event* event = NULL;
  int calls = 0;
  int32_t done = 0;
  OK(kerndock_stream_then(stream, count_call, &calls));
  OK(kerndock_stream_event(stream, &event));
  OK(kerndock_event_synchronize_for(event, 1e300, &done));
  CHECK(done == 1 && calls == 1);
  done = 0;
  OK(kerndock_stream_then(stream, count_call, &calls));
  OK(kerndock_stream_synchronize_for(stream, 100, &done));
  CHECK(done == 1 && calls == 2);
  REFUSED(kerndock_stream_then(stream, NULL, NULL), BAD_ARGUMENT, "callback");
  REFUSED(kerndock_stream_synchronize_for(stream, 0, NULL), BAD_ARGUMENT, "done");
  kerndock_event_destroy(event);
}

static void source_and_globals_work(const kerndock_runtime* runtime, kerndock_stream* stream) {
  const kerndock_named_text file = {"a.cu", "__global__ void answer(int* out) { *out = VALUE; }"};
  const kerndock_named_text define = {"VALUE", "42"};
  int32_t answer = 0;
  float weights[3] = {0};
  const kerndock_argument out = kerndock_arg_output(KERNDOCK_I32, &answer, 1);
  OK(kerndock_runtime_add_source(runtime,
                                 "plugin.name = 'mine'\n[kernels.answer]\nsource = 'a.cu'\n"
                                 "params = ['out i32 out[1]']\ngrid = 1\nblock = 1",
                                 &file, 1, &define, 1));
  OK(kerndock_stream_dispatch(stream, "answer", NULL, &out, 1));
  CHECK(answer == 42);
  OK(kerndock_stream_set_global(stream, "sdk.weights", KERNDOCK_F32, y, 3));
  OK(kerndock_stream_get_global(stream, "sdk.weights", KERNDOCK_F32, weights, 3));
  CHECK(weights[2] == 30);
}

static void a_source_may_be_any_bytes(const kerndock_runtime* runtime, kerndock_stream* stream) {
  const char source[] = "/* \0 */ __global__ void answer(int* out) { *out = 43; }";
  const char* const manifest =
      "plugin.name = 'mine'\n[kernels.answer]\nsource = 'a.cu'\n"
      "params = ['out i32 out[1]']\ngrid = 1\nblock = 1";
  kerndock_named_bytes file = {"a.cu", source, sizeof source - 1};
  int32_t answer = 0;
  const kerndock_argument out = kerndock_arg_output(KERNDOCK_I32, &answer, 1);
  OK(kerndock_runtime_add_source_bytes(runtime, manifest, &file, 1, NULL, 0));
  OK(kerndock_stream_dispatch(stream, "answer", NULL, &out, 1));
  CHECK(answer == 43);
  file.data = NULL;
  CHECK(kerndock_runtime_add_source_bytes(runtime, manifest, &file, 1, NULL, 0) != KERNDOCK_OK);
}

static void a_file_needs_no_manifest(const kerndock_runtime* runtime) {
  kerndock_kernel* kernel = NULL;
  OK(kerndock_runtime_add_file(runtime, KERNDOCK_SOURCE_FOLDER "/tests/plugins/sdk/globals.cu",
                               "weigh", &kernel));
  CHECK(kerndock_kernel_parameter_count(kernel) == 1);
  kerndock_kernel_destroy(kernel);

  const char* const flags[] = {"-D", "weigh=renamed", NULL};
  const char* const file = KERNDOCK_SOURCE_FOLDER "/tests/plugins/sdk/globals.cu";
  OK(kerndock_runtime_add_file_with_flags(runtime, file, "renamed", flags, 2, NULL, &kernel));
  CHECK(kerndock_kernel_parameter_count(kernel) == 1);
  kerndock_kernel_destroy(kernel);
  CHECK(kerndock_runtime_add_file_with_flags(runtime, file, "renamed", flags, 3, NULL, &kernel) !=
        KERNDOCK_OK);
}

static void a_runtime_reports_on_itself(const kerndock_runtime* runtime) {
  kerndock_memory memory = {0};
  kerndock_strings* problems = NULL;
  uint64_t calls = 0;
  double host = 0;
  double device = 0;
  OK(kerndock_runtime_memory(runtime, NULL, &memory));
  CHECK(memory.limit == 8 << 20 && memory.used == 0 && memory.peak >= 24);
  OK(kerndock_runtime_health(runtime));
  OK(kerndock_runtime_stats(runtime, "blas.saxpy", &calls, &host, &device));
  CHECK(calls == 2 && host > 0);
  OK(kerndock_runtime_reload(runtime, NULL, NULL, &problems));
  CHECK(problems && kerndock_strings_count(problems) == 0 && !kerndock_strings_at(problems, 0));
  kerndock_strings_destroy(problems);
}

static int is_on_gpu(const kerndock_stream* stream) {
  return !same(kerndock_stream_device(stream), "cpu");
}

/* One of our own buffers, as another library would describe it. Any GPU here is cuda:0. */
static kerndock_value foreign(const kerndock_stream* stream, const kerndock_buffer* buffer) {
  const kerndock_value array = {
      .size = sizeof array,
      .kind = KERNDOCK_VALUE_ARRAY,
      .type_code = KERNDOCK_F32,
      .data = kerndock_buffer_data(buffer),
      .count = kerndock_buffer_count(buffer),
      .place = is_on_gpu(stream) ? KERNDOCK_ON_GPU(0) : KERNDOCK_ON_DEVICE};
  return array;
}

static void foreign_arrays_are_passed_and_planned(const kerndock_runtime* runtime,
                                                  kerndock_stream* stream) {
  kerndock_buffer* input = upload(stream, x);
  kerndock_buffer* output = upload(stream, y);
  kerndock_kernel* kernel = NULL;
  const int64_t shape[2] = {2, 1};
  const int64_t strides[2] = {2, 1};
  kerndock_value ends = foreign(stream, input);
  kerndock_value sums = foreign(stream, output);
  const kerndock_argument call[3] = {kerndock_arg_value(&ends), kerndock_arg_null(),
                                     kerndock_arg_value(&sums)};
  ends.kind = KERNDOCK_VALUE_CONST_ARRAY;
  ends.rank = 2;
  ends.shape = shape;
  ends.strides = strides;
  sums.count = 2;
  sums.name = "sums";
  OK(kerndock_stream_dispatch(stream, "row_sums", NULL, call, 3));
  CHECK(holds(stream, output, 1, 3, 30));

  kerndock_type type = 0;
  size_t rank = 0;
  int64_t planned[KERNDOCK_MAX_RANK] = {0};
  OK(kerndock_runtime_kernel(runtime, "row_sums", &kernel));
  OK(kerndock_stream_plan_output(stream, kernel, NULL, call, 1, "sums", &type, &rank, planned));
  CHECK(type == KERNDOCK_F32 && rank == 1 && planned[0] == 2);

  sums.kind = KERNDOCK_VALUE_CONST_ARRAY;
  REFUSED(kerndock_stream_dispatch(stream, "row_sums", NULL, call, 3), BAD_ARGUMENT, "read-only");
  sums.kind = KERNDOCK_VALUE_ARRAY;
  sums.place = KERNDOCK_ON_GPU(7);
  REFUSED(kerndock_stream_dispatch(stream, "row_sums", NULL, call, 3), BAD_ARGUMENT,
          "sums is on cuda:7");

  kerndock_kernel_destroy(kernel);
  kerndock_buffer_destroy(output);
  kerndock_buffer_destroy(input);
}

static void a_graph_is_set_to_a_foreign_array(kerndock_stream* stream) {
  kerndock_buffer* recorded = upload(stream, x);
  kerndock_buffer* other = upload(stream, y);
  kerndock_graph* graph = NULL;
  const kerndock_value array = foreign(stream, other);
  const kerndock_argument change = kerndock_arg_named("out", kerndock_arg_value(&array));
  OK(kerndock_stream_record(stream, double_it, recorded, &graph));
  OK(kerndock_graph_set(graph, 0, &change, 1));
  OK(kerndock_stream_replay(stream, graph));
  CHECK(holds(stream, recorded, 1, 2, 3) && holds(stream, other, 2, 4, 6));
  kerndock_graph_destroy(graph);
  kerndock_buffer_destroy(other);
  kerndock_buffer_destroy(recorded);
}

static void a_call_is_queued_on_a_foreign_stream(const kerndock_runtime* runtime,
                                                 kerndock_stream* stream) {
  kerndock_buffer* input = upload(stream, x);
  kerndock_buffer* output = upload(stream, y);
  kerndock_stream* other = NULL;
  kerndock_kernel* kernel = NULL;
  void* native = kerndock_stream_native(stream);
  const kerndock_value arrays[2] = {foreign(stream, input), foreign(stream, output)};
  kerndock_argument call[4] = {kerndock_arg_scalar(KERNDOCK_F64, &two),
                               kerndock_arg_value(&arrays[0]), kerndock_arg_value(&arrays[1]),
                               kerndock_arg_value(&arrays[1])};
  OK(kerndock_runtime_kernel(runtime, "saxpy", &kernel));
  REFUSED(kerndock_runtime_dispatch_on(runtime, native, 0, NULL, NULL, call, 4), BAD_ARGUMENT,
          "kernel is a null pointer");
  REFUSED(kerndock_runtime_dispatch_on(runtime, native, 99, kernel, NULL, call, 4), NO_DEVICE, "");
  if (is_on_gpu(stream)) {
    /* Only the native stream orders this call with the uploads and the download. */
    OK(kerndock_runtime_dispatch_on(runtime, native, 0, kernel, NULL, call, 4));
    CHECK(holds(stream, output, 12, 24, 36));
    /* Only the buffer orders this one with the download. */
    OK(kerndock_stream_create(runtime, NULL, 0, &other));
    call[2] = call[3] = kerndock_arg_buffer(output);
    OK(kerndock_runtime_dispatch_on(runtime, kerndock_stream_native(other), 0, kernel, NULL, call,
                                    4));
    CHECK(holds(stream, output, 14, 28, 42));
  }
  kerndock_stream_destroy(other);
  kerndock_kernel_destroy(kernel);
  kerndock_buffer_destroy(output);
  kerndock_buffer_destroy(input);
}

/* Passes `value` as saxpy's x, and checks the result if there is one. */
static kerndock_status pass(kerndock_stream* stream, const kerndock_value* value) {
  float out[3] = {0};
  const kerndock_argument call[4] = {
      kerndock_arg_scalar(KERNDOCK_F64, &two), kerndock_arg_value(value),
      kerndock_arg_input(KERNDOCK_F32, y, 3), kerndock_arg_output(KERNDOCK_F32, out, 3)};
  const kerndock_status status = kerndock_stream_dispatch(stream, "saxpy", NULL, call, 4);
  CHECK(status != KERNDOCK_OK || out[2] == 36);
  return status;
}

static const kerndock_value x_on_host = {.size = sizeof x_on_host,
                                         .kind = KERNDOCK_VALUE_CONST_ARRAY,
                                         .type = "f32",
                                         .data = x,
                                         .count = 3,
                                         .place = KERNDOCK_ON_HOST};

static void a_later_value_is_refused_if_it_uses_later_fields(kerndock_stream* stream) {
  struct {
    kerndock_value known;
    uint64_t added;
  } later = {x_on_host, 0};
  later.known.size = sizeof later;
  OK(pass(stream, &later.known));
  later.added = (uint64_t)1 << 63;
  REFUSED(pass(stream, &later.known), UNSUPPORTED,
          "arguments[1]: this kerndock_value is from a later release");
}

#define REFUSED_WITH(field, given, words) \
  (value = x_on_host, value.field = (given), REFUSED(pass(stream, &value), BAD_ARGUMENT, words))

static void wrong_values_are_refused(kerndock_stream* stream) {
  const int64_t stride = 1;
  kerndock_value value;
  REFUSED(pass(stream, NULL), BAD_ARGUMENT, "the kerndock_value is a null pointer");
  REFUSED_WITH(size, 0, "its size is 0, but must be sizeof(kerndock_value)");
  REFUSED_WITH(size, 20, "its size is 20");
  REFUSED_WITH(size, 1 << 30, "must be sizeof");
  REFUSED_WITH(kind, 99, "99 is not a kind of value");
  REFUSED_WITH(kind, KERNDOCK_VALUE_BUFFER, "a buffer has no shape or place");
  REFUSED_WITH(type, "float", "did you mean f32?");
  REFUSED_WITH(data, NULL, "host memory is a null pointer");
  REFUSED_WITH(count, UINT64_MAX, "too many to address");
  REFUSED_WITH(rank, 1, "shape is a null pointer");
  REFUSED_WITH(strides, &stride, "strides need a shape");
  REFUSED_WITH(place, -2, "-2 is not a place");
}

static void a_long_list_of_shaped_arguments_is_converted(kerndock_stream* stream) {
  const int64_t shape[2] = {1, 3};
  kerndock_argument call[40];
  for (int i = 0; i < 40; ++i) {
    call[i] = kerndock_arg_shaped(kerndock_arg_input(KERNDOCK_F32, x, 3), 2, shape, NULL);
  }
  REFUSED(kerndock_stream_dispatch(stream, "saxpy", NULL, call, 40), BAD_ARGUMENT, "but got 40");
  call[39].count = 0;
  REFUSED(kerndock_stream_dispatch(stream, "saxpy", NULL, call, 40), BAD_ARGUMENT,
          "arguments[39]: the shape [1, 3] has 3 elements, but the data has 0");
}

static void null_handles_are_refused(void) {
  kerndock_stream* stream = NULL;
  REFUSED(kerndock_stream_create(NULL, NULL, 0, &stream), BAD_ARGUMENT,
          "runtime is a null pointer");
  REFUSED(kerndock_runtime_create(NULL, NULL), BAD_ARGUMENT, "the place for the result");
  REFUSED(kerndock_stream_synchronize(stream), BAD_ARGUMENT, "stream is a null pointer");
  CHECK(!kerndock_kernel_name(NULL) && kerndock_buffer_count(NULL) == 0);
  kerndock_stream_destroy(stream);
}

static kerndock_status start(kerndock_runtime** runtime) {
  kerndock_config* config = NULL;
  OK(kerndock_config_load(NULL, &config));
  OK(kerndock_config_set(config, "plugins.paths", KERNDOCK_TEST_PLUGINS));
  OK(kerndock_config_set(config, "aliases.axpy_alias", "blas.saxpy"));
  OK(kerndock_config_set(config, "memory.limit", "8MiB"));
  OK(kerndock_config_set(config, "log.stats", "true"));
  REFUSED(kerndock_config_set(config, "log.stat", "true"), BAD_CONFIG, "did you mean log.stats?");
  REFUSED(kerndock_config_set(config, "log.stats", "yes"), BAD_CONFIG, "true or false");
  OK(kerndock_config_set(config, "plugins.versions.blas", ">=1, <2"));
  REFUSED(kerndock_config_set(config, "plugins.versions.blas", "new"), BAD_CONFIG, "not a range");
  REFUSED(kerndock_config_set(config, "device", "gpu"), BAD_CONFIG, "gpu");
  const kerndock_status status = kerndock_runtime_create(config, runtime);
  kerndock_config_destroy(config);
  return status;
}

int main(void) {
  kerndock_runtime* runtime = NULL;
  kerndock_stream* stream = NULL;
  if (start(&runtime) != KERNDOCK_OK) return status_without_a_runtime();
  OK(kerndock_stream_create(runtime, NULL, 0, &stream));
  host_memory_is_passed_by_position_or_name(runtime);
  shapes_and_nulls_are_passed(runtime);
  a_schema_is_read(runtime, stream);
  types_have_the_names_that_a_manifest_gives_them();
  buffers_events_and_graphs_work(stream);
  callbacks_and_limited_waits_work(stream);
  source_and_globals_work(runtime, stream);
  a_source_may_be_any_bytes(runtime, stream);
  a_file_needs_no_manifest(runtime);
  a_runtime_reports_on_itself(runtime);
  foreign_arrays_are_passed_and_planned(runtime, stream);
  a_graph_is_set_to_a_foreign_array(stream);
  a_call_is_queued_on_a_foreign_stream(runtime, stream);
  a_later_value_is_refused_if_it_uses_later_fields(stream);
  wrong_values_are_refused(stream);
  a_long_list_of_shaped_arguments_is_converted(stream);
  null_handles_are_refused();
  kerndock_runtime_destroy(runtime);
  OK(kerndock_stream_synchronize(stream));
  kerndock_stream_destroy(stream);
  return failures != 0;
}
