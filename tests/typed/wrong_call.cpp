// The first call compiles, and the second must not. CMakeLists.txt names their lines.

#include "typed_test.hpp"

using kerndock::Buffer;

void call(const typed_test::Plugin& plugin, kerndock::Stream& stream) {
  plugin.exposure(stream, Buffer<float>(), Buffer<float>(), 2.0F);
  plugin.exposure(stream, Buffer<double>(), Buffer<float>(), 2.0F);
}
