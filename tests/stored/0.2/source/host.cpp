// Sums each column, as a row of the transposed view.

#include <kerndock/host.hpp>

void column_sums(kerndock::HostCall& call, const float* x, float* sums, int rows, int cols) {
  call.dispatch("row_sums", {.block = {32}}, call.array(x, {cols, rows}, {1, cols}),
                call.arg("sums", call.array(sums, {cols})));
}
