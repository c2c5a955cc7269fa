// Images in files, and how they meet a parameter's type and shape.

#include "tools/arrays/pictures.hpp"

#include <random>

#include "schema/layout.hpp"
#include "support/checks.hpp"
#include "support/png_file.hpp"
#include "tools/arrays/png.hpp"
#include "tools/arrays/pnm.hpp"

namespace kerndock::test {
namespace {

using namespace std::string_literals;
using Samples = std::vector<std::uint16_t>;

TEST_CASE("a PNG of each kind gives its samples") {
  const auto samples = [](const PngHeader& header, const std::vector<unsigned char>& lines,
                          const std::string& chunks = "") {
    return tools::parse_png(png_file(header, lines, chunks)).samples;
  };
  CHECK(samples({2, 2, 8, 0}, {0, 1, 2, 2, 10, 10}) == Samples{1, 2, 11, 12});
  CHECK(samples({1, 1, 16, 2}, {0, 1, 2, 3, 4, 255, 254}) == Samples{258, 772, 65534});
  CHECK(samples({1, 1, 8, 4}, {0, 7, 9}) == Samples{7, 9});
  CHECK(samples({3, 1, 2, 0}, {0, 0b00'01'11'00}) == Samples{0, 85, 255});
  CHECK(samples({2, 2, 8, 0, true}, {0, 1, 0, 2, 0, 3, 4}) == Samples{1, 2, 3, 4});
  CHECK(samples({2, 1, 1, 3}, {0, 0x80},
                png_chunk("PLTE", "\1\2\3\4\5\6") + png_chunk("tRNS", "\7")) ==
        Samples{4, 5, 6, 255, 1, 2, 3, 7});
  CHECK(samples({2, 1, 8, 0}, {0, 5, 6}, png_chunk("tRNS", "\0\5"s)) == Samples{5, 0, 6, 255});
  CHECK(samples({1, 1, 8, 0}, {0, 100}, png_chunk("gAMA", big_endian(20000))) == Samples{100});
}

TEST_CASE("a PNG that is damaged, or claims too much, is refused") {
  std::string file = png_file({2, 1, 8, 0}, {0, 1, 2});
  CHECK_REFUSED(tools::parse_png(file.substr(0, file.size() - 1)), io, "cut short");
  file[file.find("IDAT") + 12] ^= 1;
  CHECK_REFUSED(tools::parse_png(file), io, "not a sound PNG");
  CHECK_REFUSED(tools::parse_png(png_file({2, 2, 8, 0}, {0, 1, 2})), io, "not a sound PNG");
  CHECK_REFUSED(tools::parse_png(png_file({2'000'000'000, 2'000'000'000, 16, 6}, {0})), io,
                "134217728 pixels");
  CHECK_REFUSED(tools::parse_png(png_file({10'000, 10'000, 8, 0}, {0})), io, "can't hold");
}

TEST_CASE("a PGM or a PPM may have comments, any spaces and any maxval") {
  for (const char* header : {"P5\n2 1\n100\n", "P5 #a\n#b\n2#c\n 1\t100#d\n",
                             "P5\r\n2 1\r\n100\r\n", "P5\r2 1\r100\r"}) {
    const tools::Picture picture = tools::parse_pnm(header + "\n#"s);
    CHECK(picture.samples == Samples{10, 35});
    CHECK(picture.white == 100);
  }
  CHECK(tools::parse_pnm("P6 1 1 1023 \1\2\0\3\3\xff\n"s).samples == Samples{258, 3, 1023});
  CHECK_REFUSED(tools::parse_pnm("P5 2 1 255 a"), io, "1 bytes after its header");
  CHECK_REFUSED(tools::parse_pnm("P5 1 1 255 aP5 1 1 255 b"), io, "one image");
  CHECK_REFUSED(tools::parse_pnm("P5 1 1 9 a"), io, "a sample of 97");
  CHECK_REFUSED(tools::parse_pnm("P5 1 1 65536 aa"), io, "maxval is 65536");
  CHECK_REFUSED(tools::parse_pnm("P5 4294967296 4294967296 1 "), io, "134217728 pixels");
  CHECK_REFUSED(tools::parse_pnm("P5 -1 1 1 "), io, "width");
  CHECK_REFUSED(tools::parse_pnm("P2 1 1 9 3"), io, "P2", "binary");
}

TEST_CASE("a raster is never read from a byte too soon") {
  for (const char* one_short : {"P5\r\n2 1\r\n255\r\nA", "P5 2 1 255\r\nA"}) {
    CHECK_REFUSED(tools::parse_pnm(one_short), io, "1 bytes after its header");
  }
  for (const char* doubtful : {"P5 2 1 255 \nA ", "P5\r2 1\r255\r\nA\n"}) {
    CHECK_REFUSED(tools::parse_pnm(doubtful), io, "in doubt");
  }
  CHECK(tools::parse_pnm("P5 2 1 255 \nA").samples == Samples{10, 65});
  CHECK(tools::parse_pnm("P5\r\n2 1\r\n255\r\nAB\r\n").samples == Samples{65, 66});
}

TEST_CASE("a PGM is told from a table by its start") {
  for (const char* image : {"P5 1", "P6\r\n1", "P5\t1", "P5# a"}) CHECK(tools::is_pnm(image));
  for (const char* table : {"P5,P6\n1,2", "P5 P6\n1 2", "P50\n1", "P5"}) {
    CHECK_FALSE(tools::is_pnm(table));
  }
}

/// A parameter, and a call that has no other.
struct OneParameter {
  tools::Pictures pictures;
  std::string warnings;
  tools::Wanted wanted;

  OneParameter(const char* type, const std::vector<std::string>& extents,
               tools::PictureOptions options = {})
      : pictures(options),
        wanted{type_named(type), extents.size(),
               [this](const std::string& doubt) { warnings += doubt; }, extents} {}

  /// Its shape, and its values.
  std::string read(const tools::Picture& picture) {
    const tools::Array array = pictures.to_array(picture, wanted);
    std::string spelled = to_string(array.layout.shape());
    for (std::size_t i = 0; i < array.size(); ++i) {
      spelled.append(" ").append(schema::spell_number(array.at(i), array.type.element));
    }
    return spelled;
  }
  tools::Picture write(std::string_view values) const {
    return pictures.from_array(tools::parse_values(values, tools::lane_type(wanted.type)), wanted);
  }
};

const std::vector<std::string> plane{"rows", "cols"};

TEST_CASE(
    "samples are scaled to a real's, a u8's and a u16's white, and other integers keep them") {
  const tools::Picture picture{1, 3, {1}, 1000, {0, 250, 1000}};
  CHECK(OneParameter("f32", plane).read(picture) == "[1, 3] 0 0.25 1");
  CHECK(OneParameter("u8", plane).read(picture) == "[1, 3] 0 64 255");
  CHECK(OneParameter("u16", plane).read(picture) == "[1, 3] 0 16384 65535");
  CHECK(OneParameter("i32", plane).read(picture) == "[1, 3] 0 250 1000");
  CHECK_REFUSED(OneParameter("i8", plane).read(picture), bad_argument, "up to 1000", "i8");

  OneParameter real("f32", plane);
  CHECK(real.write("0.5,1,-3;inf,nan,1.001").samples == Samples{128, 255, 0, 255, 0, 255});
  CHECK_MENTIONS(real.warnings, "clamped 2 values", "1 NaN");
  real.read(picture);
  CHECK(real.write("0.5;1").samples == Samples{32768, 65535});
  CHECK(OneParameter("u8", plane, {.depth = 16}).write("1;255").samples == Samples{257, 65535});
  CHECK(OneParameter("u16", plane).write("1;300").samples == Samples{1, 300});
  CHECK(OneParameter("i32", plane).write("7;300").samples == Samples{7, 255});
}

TEST_CASE("channels go where the schema has them, and colour never passes for grey") {
  const tools::Picture colour{1, 2, {3}, 255, {1, 2, 3, 100, 0, 200}};
  const std::string side_by_side = "[1, 2, 3] 1 2 3 100 0 200";
  CHECK(OneParameter("u8x3", plane).read(colour) == side_by_side);
  CHECK(OneParameter("u8", {"m", "n", "3"}).read(colour) == side_by_side);
  CHECK(OneParameter("u8", {"H", "W", "C"}).read(colour) == side_by_side);
  CHECK(OneParameter("u8", {"w * h * 3"}).read(colour) == side_by_side);
  CHECK(OneParameter("u8x4", plane).read(colour) == "[1, 2, 4] 1 2 3 255 100 0 200 255");
  CHECK(OneParameter("u8", {"3", "m", "n"}).read(colour) == "[3, 1, 2] 1 100 2 0 3 200");
  CHECK(OneParameter("u8", {"n", "c", "h", "w"}).read(colour) == "[1, 3, 1, 2] 1 100 2 0 3 200");
  CHECK(OneParameter("u8", plane, {.grey = true}).read(colour) == "[1, 2] 2 53");
  CHECK_REFUSED(OneParameter("f32", plane).read(colour), bad_argument, "in colour", "--grey");
  CHECK_REFUSED(OneParameter("f32", {"rows * cols"}).read(colour), bad_argument, "in colour");
  CHECK_REFUSED(OneParameter("f32", {"i", "j", "k"}).read(colour), bad_argument, "[i, j, k]");
  OneParameter flat("u8", {"n"});
  CHECK(flat.read(colour) == side_by_side);
  CHECK_MENTIONS(flat.warnings, "3 channels");
  CHECK(flat.write("1,2,3,4,5,6").cols == 2);
  CHECK_REFUSED(flat.write("1,2,3"), bad_argument, "zeros:ROWS,COLS");

  OneParameter grey("u8", plane);
  CHECK(grey.read({1, 1, {4}, 255, {9, 9, 9, 255}}) == "[1, 1] 9");
  CHECK(grey.warnings.empty());
  CHECK(grey.read({1, 1, {2}, 255, {9, 3}}) == "[1, 1] 9");
  CHECK_MENTIONS(grey.warnings, "alpha is dropped");
  CHECK(OneParameter("u8x3", plane).read({1, 1, {1}, 255, {9}}) == "[1, 1, 3] 9 9 9");
  CHECK_REFUSED(
      grey.pictures.from_array(tools::Array::zeros(type_of<float>, {2, 2, 3}), grey.wanted),
      bad_argument, "[2, 2, 3]", "one image");
}

TEST_CASE("channels may share an extent with the columns or the rows") {
  const tools::Picture colour{1, 2, {3}, 255, {1, 2, 3, 100, 0, 200}};
  OneParameter packed("u8", {"rows", "cols * 3"});
  CHECK(packed.read(colour) == "[1, 6] 1 2 3 100 0 200");
  CHECK(packed.write("1,2,3;4,5,6").pixels() == 2);
  CHECK(packed.warnings.empty());
  CHECK(packed.read({1, 1, {1}, 255, {9}}) == "[1, 3] 9 9 9");
  CHECK_MENTIONS(packed.warnings, "taken for colour");
  OneParameter planes("u8", {"3 * h", "w"});
  CHECK(planes.read(colour) == "[3, 2] 1 100 2 0 3 200");
  CHECK(planes.write("1,100;2,0;3,200").samples == colour.samples);
  CHECK(OneParameter("u8", {"h * 3", "w * 3"}).write("1,2,3;4,5,6;7,8,9").pixels() == 9);
  CHECK(OneParameter("u8", {"h * 4", "w * 4 * 3"}).write("1,2,3;4,5,6").pixels() == 2);
  for (const char* cols : {"w * channels", "3 * w + 1"}) {
    CHECK_REFUSED(OneParameter("u8", {"h", cols}).read(colour), bad_argument, "doesn't show");
  }

  OneParameter transposed("u8", {"width", "height", "k"});
  CHECK(transposed.read(colour) == "[1, 2, 3] 1 2 3 100 0 200");
  CHECK_MENTIONS(transposed.warnings, "swapped");
}

TEST_CASE("an integer that has no white of its own is written with the input's") {
  OneParameter ten_bits("i32", plane);
  ten_bits.read({1, 1, {1}, 1023, {0}});
  CHECK(ten_bits.write("341;1023").samples == Samples{21845, 65535});
  OneParameter deepened("i32", plane, {.depth = 16});
  deepened.read({1, 1, {1}, 255, {0}});
  CHECK(deepened.write("1;255").samples == Samples{257, 65535});
}

TEST_CASE("any image comes back from its file and from any array that can hold it, bit for bit") {
  std::mt19937 random(1618);
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    tools::Picture picture{
        1 + random() % 5, 1 + random() % 5, {static_cast<int>(1 + random() % 4)}};
    if (trial % 10 == 0) picture.white = 65535;
    picture.samples.resize(picture.sample_count());
    for (std::uint16_t& sample : picture.samples) sample = random() & picture.white;
    const bool as_png = picture.channels.has_alpha() || random() % 2 == 0;
    const tools::Picture read = as_png ? tools::parse_png(tools::to_png(picture))
                                       : tools::parse_pnm(tools::to_pnm(picture));

    const std::array<std::vector<std::string>, 3> shapes{
        {{"rows", "cols", "k"}, {"k", "rows", "cols"}, {"n"}}};
    const std::array types{"f32", "f64", "u16", "i32"};
    OneParameter parameter(types.at(random() % 4), shapes.at(random() % 3),
                           {.depth = picture.white == 255 ? 8 : 16});
    const tools::Picture back = parameter.pictures.from_array(
        parameter.pictures.to_array(read, parameter.wanted), parameter.wanted);
    CHECK(back.samples == picture.samples);
    CHECK(std::pair(back.rows, back.cols) == std::pair(picture.rows, picture.cols));
  }
}

}  // namespace
}  // namespace kerndock::test
