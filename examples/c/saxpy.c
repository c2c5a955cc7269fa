/* cc saxpy.c $(pkg-config --cflags --libs kerndock) */

#include <kerndock/kerndock.h>
#include <stdio.h>

int main(void) {
  const float a = 2;
  const float x[] = {1, 2, 3};
  const float y[] = {10, 20, 30};
  float out[3];
  const kerndock_argument call[] = {
      kerndock_arg_scalar(KERNDOCK_F32, &a),
      kerndock_arg_input(KERNDOCK_F32, x, 3),
      kerndock_arg_input(KERNDOCK_F32, y, 3),
      kerndock_arg_output(KERNDOCK_F32, out, 3),
  };

  kerndock_runtime* runtime = NULL;
  kerndock_status status = kerndock_runtime_create(NULL, &runtime);
  if (status == KERNDOCK_OK) status = kerndock_runtime_dispatch(runtime, "saxpy", NULL, call, 4);
  if (status == KERNDOCK_OK) {
    printf("%g %g %g\n", out[0], out[1], out[2]);
  } else {
    fprintf(stderr, "%s\n", kerndock_last_error());
  }
  kerndock_runtime_destroy(runtime);
  return status != KERNDOCK_OK;
}
