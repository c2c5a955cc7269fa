/* What a host in C99 learns of plugins, and instances, pipelines and the shapes of outputs. */

#include "checks.h"

static void a_list_of_plugins_outlives_its_runtime(kerndock_plugins* plugins) {
  const kerndock_plugin_info* rack = NULL;
  for (size_t i = 0; i < kerndock_plugins_count(plugins); ++i) {
    const kerndock_plugin_info* plugin = kerndock_plugins_at(plugins, i);
    if (same(kerndock_plugin_name(plugin), "rack")) rack = plugin;
  }
  CHECK(same(kerndock_plugin_version(rack), "1.2.0"));
  CHECK(same(kerndock_plugin_doc(rack), "Effects with settings, state and steps"));
  CHECK(rack && strstr(kerndock_plugin_path(rack), "test_rack.so"));
  CHECK(same(kerndock_plugin_kernel(rack, 0), "rack.expose"));
  CHECK(!kerndock_plugin_kernel(rack, 99) && !kerndock_plugins_at(plugins, 99));
  CHECK(!kerndock_plugin_name(NULL) && !kerndock_plugin_meta(NULL));
  CHECK(same(kerndock_meta_text(kerndock_meta_find(kerndock_plugin_requires(rack), "blas")),
             ">=1.0, <2"));

  const kerndock_meta* meta = kerndock_plugin_meta(rack);
  const kerndock_meta* tags = kerndock_meta_find(meta, "tags");
  CHECK(kerndock_meta_kind(meta) == KERNDOCK_META_TABLE && kerndock_meta_count(meta) == 3);
  CHECK(same(kerndock_meta_key(meta, 2), "tags") && kerndock_meta_at(meta, 2) == tags);
  CHECK(kerndock_meta_kind(tags) == KERNDOCK_META_LIST && !kerndock_meta_key(tags, 0));
  CHECK(kerndock_meta_kind(kerndock_meta_at(tags, 0)) == KERNDOCK_META_TEXT);
  CHECK(kerndock_meta_kind(kerndock_meta_at(tags, 1)) == KERNDOCK_META_INTEGER);
  CHECK(kerndock_meta_kind(kerndock_meta_at(tags, 2)) == KERNDOCK_META_BOOL);
  CHECK(kerndock_meta_kind(kerndock_meta_at(tags, 3)) == KERNDOCK_META_NONE);
  CHECK(same(kerndock_meta_text(kerndock_meta_at(tags, 0)), "test"));
  CHECK(kerndock_meta_bool(kerndock_meta_at(tags, 2), -1) == 1);
  CHECK(kerndock_meta_bool(kerndock_meta_at(tags, 1), -1) == -1);
  CHECK(!kerndock_meta_text(kerndock_meta_find(kerndock_meta_find(meta, "none"), "label")));
  kerndock_plugins_destroy(plugins);
}

static void a_kernel_tells_enough_for_a_slider(const kerndock_runtime* runtime) {
  enum { image, out, gain, mode };
  kerndock_kernel* expose = NULL;
  OK(kerndock_runtime_kernel(runtime, "rack.expose", &expose));
  CHECK(kerndock_meta_kind(kerndock_kernel_parameter_default(expose, gain)) == KERNDOCK_META_REAL);
  CHECK(kerndock_meta_number(kerndock_kernel_parameter_default(expose, gain), -1) == 1);
  CHECK(kerndock_meta_number(kerndock_kernel_parameter_min(expose, gain), -1) == 0);
  CHECK(kerndock_meta_number(kerndock_kernel_parameter_max(expose, gain), -1) == 8);
  CHECK(same(kerndock_kernel_parameter_doc(expose, gain), "What to multiply by"));
  CHECK(same(kerndock_meta_key(kerndock_kernel_parameter_meta(expose, gain), 0), "label"));

  const kerndock_meta* choices = kerndock_kernel_parameter_choices(expose, mode);
  CHECK(kerndock_meta_count(choices) == 2 && same(kerndock_meta_key(choices, 1), "negative"));
  CHECK(kerndock_meta_integer(kerndock_meta_at(choices, 1), -1) == 1);
  CHECK(kerndock_meta_integer(kerndock_kernel_parameter_default(expose, mode), -1) == 0);
  CHECK(!kerndock_kernel_parameter_default(expose, image));
  CHECK(same(kerndock_kernel_parameter_doc(expose, out), ""));
  CHECK(!kerndock_kernel_parameter_doc(expose, 99) && !kerndock_kernel_parameter_max(NULL, 0));

  CHECK(same(kerndock_kernel_implements(expose, 0), "image_filter"));
  CHECK(!kerndock_kernel_implements(expose, 1) && !kerndock_kernel_step(expose, 0));
  CHECK(same(kerndock_meta_text(kerndock_meta_at(kerndock_kernel_meta(expose), 0)), "Colour"));
  CHECK(kerndock_meta_count(kerndock_kernel_args(expose)) == 4);
  kerndock_kernel_destroy(expose);
}

static void an_interface_finds_its_kernels(const kerndock_runtime* runtime) {
  const char* filter[] = {"in f32 image[rows, cols]", "out f32 out[rows, cols]", NULL};
  kerndock_kernels* all = NULL;
  kerndock_kernels* claims = NULL;
  kerndock_kernels* fitting = NULL;
  OK(kerndock_runtime_all_kernels(runtime, &all));
  OK(kerndock_runtime_implementing(runtime, "image_filter", NULL, 0, &claims));
  OK(kerndock_runtime_implementing(runtime, "image_filter", filter, 2, &fitting));
  CHECK(same(kerndock_kernel_name(kerndock_kernels_at(all, 0)), "pipelines.echo"));
  CHECK(same(kerndock_kernel_name(kerndock_kernels_at(claims, 2)), "rack.turn"));
  CHECK(same(kerndock_kernel_name(kerndock_kernels_at(fitting, 2)), "rack.boost"));
  CHECK(kerndock_kernels_count(fitting) == 3 && !kerndock_kernels_at(fitting, 3));
  CHECK(kerndock_kernels_count(NULL) == 0 && !kerndock_kernels_at(NULL, 0));
  kerndock_kernels_destroy(all);
  kerndock_kernels_destroy(claims);
  kerndock_kernels_destroy(fitting);
  REFUSED(kerndock_runtime_implementing(runtime, "image_filter", filter, 3, &fitting), BAD_ARGUMENT,
          "parameters[2] is null");
}

/* What the kernel makes of an image of one pixel, which is 1. */
static float of_one(kerndock_stream* stream, const kerndock_kernel* kernel) {
  static const int64_t shape[] = {1, 1};
  const float one = 1;
  float out = 0;
  const kerndock_argument call[] = {
      kerndock_arg_shaped(kerndock_arg_input(KERNDOCK_F32, &one, 1), 2, shape, NULL),
      kerndock_arg_output(KERNDOCK_F32, &out, 1)};
  OK(kerndock_stream_dispatch_kernel(stream, kernel, NULL, call, 2));
  return out;
}

/* The pipeline's state is that of its step. */
static void instances_have_their_own_state(const kerndock_runtime* runtime,
                                           kerndock_stream* stream) {
  kerndock_kernel* shared = NULL;
  kerndock_kernel* own = NULL;
  OK(kerndock_runtime_kernel(runtime, "pipelines.echo", &shared));
  OK(kerndock_kernel_instance(shared, &own));
  int has_state = 0;
  OK(kerndock_kernel_has_state(own, &has_state));
  CHECK(has_state == 1);
  CHECK(same(kerndock_kernel_step(own, 0), "rack.trail(image, out, 2)"));
  CHECK(of_one(stream, shared) == 1);
  CHECK(of_one(stream, own) == 1);
  CHECK(of_one(stream, shared) == 3);
  kerndock_kernel_destroy(shared);
  CHECK(of_one(stream, own) == 3);
  REFUSED(kerndock_kernel_instance(NULL, &own), BAD_ARGUMENT, "kernel");
  kerndock_kernel_destroy(own);
}

static void a_placeholder_gives_shapes(const kerndock_runtime* runtime, kerndock_stream* stream) {
  const int64_t shape[] = {480, 640};
  const kerndock_argument image = kerndock_arg_placeholder(KERNDOCK_F32, 2, shape);
  const kerndock_argument both[] = {image, image};
  kerndock_kernel* turn = NULL;
  kerndock_outputs* outputs = NULL;
  OK(kerndock_runtime_kernel(runtime, "rack.turn", &turn));
  OK(kerndock_stream_outputs(stream, turn, NULL, &image, 1, &outputs));
  REFUSED(kerndock_stream_outputs(stream, turn, NULL, both, 2, &outputs), BAD_ARGUMENT,
          "out has shape");
  REFUSED(kerndock_stream_dispatch(stream, "rack.expose", NULL, both, 2), BAD_ARGUMENT,
          "image is a placeholder");
  kerndock_kernel_destroy(turn);

  const kerndock_output* out = kerndock_outputs_at(outputs, 0);
  CHECK(kerndock_outputs_count(outputs) == 1 && !kerndock_outputs_at(outputs, 1));
  CHECK(out && same(out->name, "out") && out->type == KERNDOCK_F32);
  CHECK(out && out->role == KERNDOCK_ROLE_OUT && out->rank == 2);
  CHECK(out && out->shape[0] == 640 && out->shape[1] == 480 && out->strides[0] == 480);
  kerndock_outputs_destroy(outputs);
}

static void a_path_is_added_and_installed_plugins_are_turned_off(void) {
  const char* folder = getenv("KERNDOCK_PLUGINS");
  kerndock_config* config = NULL;
  kerndock_runtime* runtime = NULL;
  kerndock_kernel* kernel = NULL;
  kerndock_strings* added = NULL;
  OK(kerndock_config_create(&config));
  OK(kerndock_config_set(config, "device", "cpu"));
  OK(kerndock_config_set(config, "plugins.installed_paths", folder));
  OK(kerndock_runtime_create(config, &runtime));
  OK(kerndock_runtime_kernel(runtime, "rack.expose", &kernel));
  kerndock_kernel_destroy(kernel);
  kerndock_runtime_destroy(runtime);

  OK(kerndock_config_set(config, "plugins.installed", "false"));
  OK(kerndock_runtime_create(config, &runtime));
  REFUSED(kerndock_runtime_kernel(runtime, "rack.expose", &kernel), NOT_FOUND, "rack.expose");
  REFUSED(kerndock_runtime_add_path(runtime, "absent", NULL, NULL, NULL), BAD_CONFIG, "absent");
  REFUSED(kerndock_runtime_add_path(runtime, NULL, NULL, NULL, NULL), BAD_ARGUMENT, "path");
  OK(kerndock_runtime_add_path(runtime, folder, &added, NULL, NULL));
  CHECK(kerndock_strings_count(added) > 0);
  OK(kerndock_runtime_kernel(runtime, "rack.expose", &kernel));
  kerndock_kernel_destroy(kernel);
  kerndock_strings_destroy(added);
  kerndock_runtime_destroy(runtime);
  kerndock_config_destroy(config);
}

int main(void) {
  kerndock_config* config = NULL;
  kerndock_runtime* runtime = NULL;
  kerndock_stream* stream = NULL;
  kerndock_plugins* plugins = NULL;
  OK(kerndock_config_load(NULL, &config));
  OK(kerndock_config_set(config, "pipelines",
                         "[pipelines.echo]\n"
                         "params = ['in f32 image[rows, cols]', 'out f32 out[rows, cols]']\n"
                         "steps = ['rack.trail(image, out, 2)']"));
  OK(kerndock_list_plugins(config, &plugins));
  a_list_of_plugins_outlives_its_runtime(plugins);
  const kerndock_status status = kerndock_runtime_create(config, &runtime);
  kerndock_config_destroy(config);
  if (status != KERNDOCK_OK) return status_without_a_runtime();

  OK(kerndock_stream_create(runtime, NULL, 0, &stream));
  a_kernel_tells_enough_for_a_slider(runtime);
  an_interface_finds_its_kernels(runtime);
  instances_have_their_own_state(runtime, stream);
  a_placeholder_gives_shapes(runtime, stream);
  a_path_is_added_and_installed_plugins_are_turned_off();
  OK(kerndock_runtime_plugins(runtime, &plugins));
  kerndock_stream_destroy(stream);
  kerndock_runtime_destroy(runtime);
  a_list_of_plugins_outlives_its_runtime(plugins);
  return failures != 0;
}
