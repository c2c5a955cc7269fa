// `run` and `bench` on images.

#include "support/checks.hpp"
#include "support/png_file.hpp"
#include "support/sandbox.hpp"
#include "tools/arrays/png.hpp"

namespace kerndock::test {
namespace {

using namespace std::string_literals;
using Levels = std::vector<std::uint16_t>;

// The blur of 16, 0; 0, 0 is 9, 3; 3, 1.

TEST_CASE_FIXTURE(Sandbox, "a bundled kernel turns one image into another, as deep as the first") {
  write("in.png", png_file({2, 2, 8, 0}, {0, 160, 0, 0, 0, 0}));
  succeed("run image.blur image=@in.png out=@out.PNG");
  CHECK(tools::parse_png(read("out.PNG")).samples == Levels{90, 30, 30, 10});
  succeed("run image.blur image=@in.png out=@out.pgm --depth 16");
  CHECK(read("out.pgm") == "P5\n2 2\n65535\n\x5a\x5a\x1e\x1e\x1e\x1e\x0a\x0a");

  write("deep.pgm", "P5 2 2 65535 \x10\0\0\0\0\0\0\0"s);
  succeed("run image.blur image=@deep.pgm out=@deep.png");
  CHECK(tools::parse_png(read("deep.png")).samples == Levels{2304, 768, 768, 256});
}

TEST_CASE_FIXTURE(Sandbox, "a grey kernel takes colour as its luma, or a channel at a time") {
  write("in.ppm", "P6 2 2 255 \x10\x20\0\0\0\0\0\0\0\0\0\x30"s);
  write("out.ppm", "old");
  const Result refused = kerndock("run image.blur image=@in.ppm out=@out.ppm");
  CHECK(refused.status == 1);
  CHECK_MENTIONS(refused.err, "image.blur: image: in.ppm: it is in colour", "--each-channel");
  CHECK(read("out.ppm") == "old");

  succeed("run image.blur image=@in.ppm out=@out.ppm --each-channel");
  CHECK(read("out.ppm") == "P6\n2 2\n255\n\x09\x12\3\3\6\x09\3\6\x09\1\2\x1b");
  CHECK_MENTIONS(kerndock("run blur image=@in.ppm out=@out.pgm --each-channel").err,
                 "a .pgm is grey");

  // The lumas are 24, 0, 0 and 5.
  succeed("run image.blur image=@in.ppm out=@out.pgm --grey");
  CHECK(read("out.pgm") == "P5\n2 2\n255\n\x0e\5\5\4");
  CHECK(kerndock("bench image.blur image=@in.ppm").status == 1);
}

TEST_CASE_FIXTURE(Sandbox, "an image in a pipe gives what its file does") {
  const auto piped = [&](const std::string& line) {
    return kerndock(line, {"sh", "-c", R"(cat in.pnm | "$0" "$@")"});
  };
  write("in.pnm", "P5 2 1 255 AB");
  CHECK_MENTIONS(piped("run transpose x=@/dev/stdin --json").out, "[65,66]");
  write("in.pnm", "P6\r\n2 1\r\n255\r\nABCDEF");
  CHECK(piped("run transpose x=@/dev/stdin out=@out.ppm --each-channel").err.empty());
  CHECK(read("out.ppm") == "P6\n1 2\n255\nABCDEF");
}

TEST_CASE_FIXTURE(Sandbox, "integers keep a PGM's maxval") {
  write("in.pgm", "P5 2 1 1023 \1\2\3\xff");
  succeed("run transpose T=i32 x=@in.pgm out=@out.pgm");
  CHECK(read("out.pgm") == "P5\n1 2\n1023\n\1\2\3\xff");
}

TEST_CASE_FIXTURE(Sandbox, "each channel of a flat buffer has its call, and alpha is kept") {
  const auto halved = [&](const std::vector<unsigned char>& line, const std::string& more = "") {
    write("in.png", png_file({1, 1, 8, 6}, line));
    const Result result =
        kerndock("run saxpy a=-0.5 x=@in.png y=@in.png out=@out.png --each-channel" + more);
    return std::pair(tools::parse_png(read("out.png")).samples, !result.err.empty());
  };
  CHECK(halved({0, 2, 4, 6, 255}) == std::pair(Levels{1, 2, 3, 255}, false));
  CHECK(halved({0, 2, 4, 6, 80}) == std::pair(Levels{1, 2, 3, 80}, true));
  CHECK(halved({0, 2, 4, 6, 80}, " --alpha-too") == std::pair(Levels{1, 2, 3, 40}, false));

  write("in.png", png_file({2, 1, 8, 4}, {0, 1, 2, 3, 4}));
  succeed("run transpose x=@in.png out=@out.png --each-channel");
  CHECK(tools::parse_png(read("out.png")).samples == Levels{1, 2, 3, 4});
  CHECK_MENTIONS(kerndock("run transpose x=1,2;3,4 --each-channel").err, "did nothing");
}

TEST_CASE_FIXTURE(Sandbox, "a file's name that lacks its @ gets a hint") {
  CHECK_MENTIONS(kerndock("run blur image=img/a.png").err, "write @img/a.png");
  CHECK_MENTIONS(kerndock("run blur image=1,2;3,4 out=b.npy").err, "write @b.npy");
  CHECK(kerndock("run blur image=1,x.5").err.find('@') == std::string::npos);
}

TEST_CASE_FIXTURE(Sandbox, "an image chooses the overload that keeps its channels and its depth") {
  write_plugin("p", R"(
    [kernels.same]
    source = "k.cu"
    types = { T = ["f32", "u8", "f32x4", "u8x4"] }
    entry = "same<{T}>"
    params = ["in T image[rows, cols]", "out T out[rows, cols]"]
    grid = 1
    block = 1)",
               "template <class T> __global__ void same(const T* in, T* out) { *out = *in; }");
  const auto result = [&](const PngHeader& header, const std::vector<unsigned char>& line) {
    write("in.png", png_file(header, line));
    return succeed("run same image=@in.png --plugins p --json");
  };
  CHECK_MENTIONS(result({1, 1, 8, 0}, {0, 7}), "[7]");
  CHECK_MENTIONS(result({1, 1, 16, 0}, {0, 255, 255}), "[1]");
  CHECK_MENTIONS(result({1, 1, 8, 2}, {0, 1, 2, 3}), "[1,2,3,255]");
  CHECK_MENTIONS(result({1, 1, 16, 2}, {0, 0, 0, 255, 255, 0, 0}), "[0,1,0,1]");
  succeed("run same image=@in.png out=@out.png --plugins p");
  CHECK(tools::parse_png(read("out.png")).samples == Levels{0, 65535, 0, 65535});
}

}  // namespace
}  // namespace kerndock::test
