// Each limit, from both sides, and files that claim more than they hold. The command runs with caps
// on its memory and its processor time, so what it believed too soon would kill it.

#include <elf.h>
#include <zstd.h>

#include "base/text.hpp"
#include "image/bytes.hpp"
#include "image/elf.hpp"
#include "support/checks.hpp"
#include "support/fatbin.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::uint64_t gibibyte = 1 << 30;

/// `pattern` for each number from 0, which stands in for its `#`.
std::string repeat(std::string_view pattern, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += replace_all(pattern, "#", std::to_string(i));
  return all;
}

std::string kernel(const std::string& keys, const std::string& params = "'i32 n'") {
  return text("[kernels.k]\nsource = 'k.cu'\nparams = [{}]\n{}\n", params, keys);
}

struct Capped : Sandbox {
  [[nodiscard]] Result capped(const std::string& line) const {
    return kerndock(line, {"sh", "-c", "ulimit -v 524288; ulimit -t 20; exec \"$@\"", "sh"});
  }

  /// What `line` complains of, which is nothing if it succeeds.
  [[nodiscard]] std::string complaint(const std::string& line) const {
    const Result result = capped(line);
    if (result.status == 0) return "";  // It may have warned that there is no ptxas.
    CHECK_MESSAGE((result.status == 1 && !result.err.empty()), result.err);
    return result.err;
  }

  [[nodiscard]] std::string of_manifest(const std::string& tables) const {
    write_plugin("p", tables, "");
    const Result result = capped("list --plugins p");
    CHECK(result.status == 0);
    CHECK_MENTIONS(result.out, "blas.saxpy");
    return result.err;
  }

  [[nodiscard]] std::string of_config(const std::string& source) const {
    write("deploy.toml", source);
    return complaint("config --config deploy.toml");
  }

  [[nodiscard]] std::string of_image(const std::string& bytes) const {
    write("image", bytes);
    return complaint("inspect ./image");
  }
};

TEST_CASE_FIXTURE(Capped, "a manifest or a config may have 1 MiB") {
  CHECK(of_config(std::string(mebibyte, '#')).empty());
  CHECK_MENTIONS(of_config(std::string(mebibyte + 1, '#')), "deploy.toml",
                 "limit of 1048576 bytes");
  CHECK_MENTIONS(complaint("config --config /dev/zero"), "limit of 1048576 bytes");
  CHECK(of_manifest(kernel(std::string(mebibyte - 100, '#'))).empty());
  CHECK_MENTIONS(of_manifest(kernel(std::string(mebibyte, '#'))), "plugin.toml",
                 "limit of 1048576 bytes");
}

TEST_CASE_FIXTURE(Capped, "a lock file may have 16 MiB") {
  write("deploy.toml", "plugins.lock = 'sums'");
  write("sums", "version = 1\n" +
                    repeat("[plugins.p#]\nlibrary = '" + std::string(64, '0') + "'\n", 20000));
  CHECK(capped("list --config deploy.toml").status == 0);
  write("sums", std::string(16 * mebibyte + 1, '#'));
  CHECK_MENTIONS(complaint("list --config deploy.toml"), "limit of 16777216 bytes");
}

TEST_CASE_FIXTURE(Capped, "TOML and expressions nest 64 deep") {
  const auto nested = [](const char* open, const char* close, std::size_t depth) {
    return repeat(open, depth) + "1" + repeat(close, depth);
  };
  CHECK_MENTIONS(of_config("device = " + nested("[", "]", 64)), "must be a string, not a list");
  for (const std::size_t depth : {65, 150000}) {
    CHECK_MENTIONS(of_config("device = " + nested("[", "]", depth)), "more than 64 levels");
    CHECK_MENTIONS(of_config("device = " + nested("{a=", "}", depth)), "more than 64 levels");
    CHECK_MENTIONS(of_config("[" + nested("a.", "", depth) + "]"), "more than 64 levels");
    for (const std::string& deep :
         {nested("(", ")", depth), nested("!", "", depth), nested("1?1:", "", depth)}) {
      CHECK_MENTIONS(of_manifest(kernel("threads = '" + deep + "'")), "64 levels");
    }
  }
  CHECK(of_manifest(kernel("threads = '" + nested("(", ")", 64) + "'")).empty());
  CHECK_MENTIONS(of_manifest(kernel("threads = '" + nested("n+", "", 200000) + "'")), "1024");
}

TEST_CASE_FIXTURE(Capped, "a plugin may have 4,096 kernels, and a kernel 256 parameters") {
  const std::string one = "[kernels.k#]\nsource = 'k.cu'\nparams = ['out f32 x[n]']\n";
  CHECK(of_manifest(repeat(one, 4096)).empty());
  CHECK_MENTIONS(of_manifest(repeat(one, 4097)), "from 1 to 4096 kernels, not 4097");
  CHECK(of_manifest(kernel("", repeat("'out f32 x#[n]',", 256))).empty());
  CHECK_MENTIONS(of_manifest(kernel("", repeat("'f32 x#',", 257))),
                 "at most 256 parameters, not 257");
}

TEST_CASE_FIXTURE(Capped, "a small manifest can't multiply into a large one") {
  const std::string types = "types = {" + repeat("T#=['f32','f64'],", 9) + "T9=['f32','f64']}\n";
  const std::string wide =
      "source='k.cu'\nparams=[" + repeat("'T# t#',", 10) + repeat("'u8 x#',", 200) + "]\n";
  CHECK(of_manifest("[kernels.k]\n" + types + wide).empty());
  CHECK_MENTIONS(of_manifest(repeat("[kernels.k#]\n" + types + wide, 400)),
                 "limit of 8388608 bytes");
  CHECK_MENTIONS(of_manifest(kernel("variants = [" + repeat("{when='n==#'},", 1024) + "]")),
                 "more than 1024 functions");
  CHECK_MENTIONS(of_manifest(kernel(repeat("types.T#='f32'\n", 40000))), "more names than the 256");
  CHECK(of_manifest(kernel("require = [" + repeat("'n',", 200000) + "]")).empty());
  CHECK_MENTIONS(of_config(std::string(500000, 'k') + "=[" + repeat("1,", 250000) + "]"),
                 "unknown key");
}

TEST_CASE_FIXTURE(Capped, "an image may decompress to 1 GiB, and a false claim costs nothing") {
  const std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n";
  std::string packed(1024, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), ptx.data(), ptx.size(), 1));
  CHECK(of_image(fatbin_of(packed, Packing::zstd, ptx.size())).empty());
  for (const Packing packing : {Packing::zstd, Packing::lz4}) {
    CHECK_MENTIONS(of_image(fatbin_of(packed, packing, gibibyte + 1)), "limit is 1073741824");
    CHECK_MENTIONS(of_image(fatbin_of(packed, packing, gibibyte)), "the size that it claims");
  }
}

TEST_CASE_FIXTURE(Capped, "sizes in an ELF or a .npy file are held against the file") {
  const std::string plugin = read_file(KERNDOCK_TEST_PLUGINS "/test_conformance.so");
  const image::Elf elf(plugin);
  const auto place_of = [&](std::size_t index) {
    return elf.header().e_shoff + index * sizeof(Elf64_Shdr);
  };
  std::string claims = plugin;
  put_at(claims, place_of(elf.header().e_shstrndx) + offsetof(Elf64_Shdr, sh_size), gibibyte);
  CHECK_MENTIONS(of_image(claims), "lies past its end");

  // 60,000 sections, whose names are all the same megabyte.
  std::string overlaps = plugin.substr(0, sizeof(Elf64_Ehdr)) + std::string(mebibyte, 'a');
  put_at<Elf64_Off>(overlaps, offsetof(Elf64_Ehdr, e_shoff), overlaps.size());
  put_at<Elf64_Half>(overlaps, offsetof(Elf64_Ehdr, e_shnum), 60000);
  Elf64_Shdr section{};
  section.sh_offset = sizeof(Elf64_Ehdr);
  section.sh_size = mebibyte;
  for (int i = 0; i < 60000; ++i) overlaps += image::bytes_of(section);
  CHECK_MENTIONS(of_image(overlaps), "overlap many times");

  const std::string header = "{'descr': '<f4', 'fortran_order': True, 'shape': (65536, 65536)}";
  write("x.npy",
        std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header);
  CHECK_MENTIONS(complaint("run saxpy a=1 x=@x.npy y=1"), "needs 17179869184 bytes, but it has 0");
}

}  // namespace
}  // namespace kerndock::test
