// What a deployment is told of its `allow` and `deny` lists.

#include "cli/elsewhere/hosts.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(Hosting, "a kernel that the lists leave out is named, with the pattern") {
  Config settings = config();
  settings.allow = {"blas", "reduce"};
  settings.deny = {"red*", "*.saxpy"};
  const Runtime runtime(settings);
  CHECK_REFUSED(runtime.kernel("saxpy"), not_found, "allow and deny",
                "blas.saxpy matches \"*.saxpy\" in plugins.deny");
  CHECK_REFUSED(runtime.kernel("reduce.sum"), not_found, "reduce.sum matches \"red*\"");
  CHECK_REFUSED(runtime.kernel("blur"), not_found, "image.blur matches nothing in plugins.allow");
  write_plugin("mine", tables, source("1"));
  runtime.add_path(*this / "mine");
  CHECK_REFUSED(runtime.kernel("answer"), not_found, "mine.answer matches nothing");
}

TEST_CASE_FIXTURE(Hosting, "doctor notes a pattern that matches nothing") {
  write("d.toml", "plugins = { allow = ['blas.saxpy', 'bals'], deny = ['image', 'saxpy'] }");
  const std::string out = succeed("doctor --config d.toml --device cpu");
  CHECK_MENTIONS(out, "note: \"bals\" in plugins.allow matches no",
                 "note: \"saxpy\" in plugins.deny matches no");
  CHECK_FALSE(contains(out, "\"image\""));
  CHECK_FALSE(contains(out, "\"blas.saxpy\""));
}

}  // namespace
}  // namespace kerndock::test
