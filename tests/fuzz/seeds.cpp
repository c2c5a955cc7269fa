#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "compile/cache.hpp"
#include "fuzz/commands.hpp"
#include "fuzz/news.hpp"
#include "fuzz/parsers.hpp"
#include "fuzz/pictures.hpp"
#include "fuzz/steps.hpp"
#include "image/fatbin.hpp"
#include "image/pack.hpp"
#include "image/plugin_tables.hpp"
#include "manifest/manifest.hpp"
#include "support/fatbin.hpp"
#include "support/fatbin_group.hpp"
#include "tools/arrays/npy.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::test {
namespace {

using Inputs = std::vector<std::string>;
using Seeds = std::map<std::string_view, Inputs>;

Inputs files_in(const fs::path& folder, std::string_view extension) {
  Inputs files;
  for (const auto& entry : fs::recursive_directory_iterator(KERNDOCK_SOURCE_FOLDER / folder)) {
    if (entry.path().extension() == extension) files.push_back(read_file(entry));
  }
  std::sort(files.begin(), files.end());
  return files;
}

void add_manifest(const std::string& source, Seeds& seeds) {
  seeds["manifest"].push_back(source);
  for (const schema::KernelSchema& kernel : manifest::parse_manifest(source, "seed").kernels) {
    const schema::Signature& signature = kernel.signatures.front();
    Inputs spellings;
    for (const schema::Formal& formal : signature.formals) {
      if (formal.is_struct) spellings.emplace_back("[");
      for (const auto& [offset, size, index] : formal.members) {
        spellings.push_back(index ? signature.parameters[*index].spelling : text("pad<{}>", size));
      }
      if (formal.is_struct) spellings.emplace_back("]");
    }
    seeds["parameters"].push_back(join(spellings, "\n"));
    for (const schema::Clause& clause : signature.variants.front().clauses) {
      seeds["expression"].push_back(clause.expression.source());
    }
  }
}

void add_fatbins(const std::string& ptx, Inputs& fatbins) {
  std::string packed(2 * ptx.size(), '\0');
  const std::size_t by_lz4 =
      LZ4_compress_default(ptx.data(), packed.data(), std::ssize(ptx), std::ssize(packed));
  fatbins.push_back(fatbin_of(packed.substr(0, by_lz4), Packing::lz4, ptx.size()));
  const std::size_t by_zstd =
      ZSTD_compress(packed.data(), packed.size(), ptx.data(), ptx.size(), 1);
  fatbins.push_back(fatbin_of(packed.substr(0, by_zstd), Packing::zstd, ptx.size()));
  fatbins.push_back(fatbin_of(ptx, Packing::none, 0));
  fatbins.push_back(fatbin_group_of(std::array{ptx, ptx}));
}

void add_images(Seeds& seeds) {
  seeds["ptx"] = files_in("plugins", ".ptx");
  seeds["ptx"].push_back(files_in("tests/ptx_text", ".ptx").front());
  add_fatbins(seeds["ptx"].front(), seeds["fatbin"]);
  std::vector<image::Image> images =
      image::read_tables_from_file(seeds["elf"].emplace_back(read_file(KERNDOCK_SEED_PLUGIN)))
          .images;
  std::erase_if(images, [](const image::Image& image) { return image.data.empty(); });
  if (is_file(KERNDOCK_SEED_FATBIN)) {
    for (image::Image& image : image::unpack_images(
             seeds["fatbin"].emplace_back(read_file(KERNDOCK_SEED_FATBIN)), "seed")) {
      images.push_back(std::move(image));
    }
  }
  const TemporaryFolder folder;
  const Log log(LogLevel::off);
  const compile::Cache cache({.cache_folder = folder.path()}, log);
  for (const image::Image& image : images) {
    seeds[image.kind == image::ImageKind::ptx ? "ptx" : "cubin"].emplace_back(image.data);
    cache.store(sha256(""), "a seed", seeds["cache"].emplace_back(image::pack_images({&image, 1})));
  }
  seeds["cache"].push_back(read_file(cache.entries().at(0).file));
}

void add_arrays(Seeds& seeds) {
  for (const Type type :
       {type_of<float>, type_of<std::int16_t>, type_of<std::complex<double>>, type_of<Half>}) {
    const tools::Array array = tools::parse_values("1,2,3;4,5,600", type);
    const std::string npy = seeds["npy"].emplace_back(tools::npy_header(array) + array.bytes);
    seeds["npy"].push_back(replace_all(replace_all(npy, "False", "True "), "'<", "'>"));
    seeds["text"].push_back(tools::to_csv(array));
  }
  for (const char* table : {"Title, 2\r\n\r\na;b\r\n1,5;\"2\"\r\n-3;4e2\r\n",
                            "# x y\n1 2\n 3.5  nan", "sep=,\n1,5,\n2,25,\n", "\xFF\xFE\x31\x31"}) {
    seeds["text"].emplace_back(table);
  }
}

Seeds gather() {
  Seeds seeds;
  for (const char* folder : {"plugins", "tests/plugins", "tests/fuzz", "tests/tuning"}) {
    for (const std::string& manifest : files_in(folder, ".toml")) add_manifest(manifest, seeds);
  }
  seeds["config"] = files_in("config", ".toml");
  seeds["lock"] = files_in("tests/stored", ".lock");
  seeds["version"] = {">=1.0, <2", "^0.2.3, !=0.2.5", "~1.2.*", "1.0.0-rc.1+build.7", "*"};
  seeds["key"] = {
      "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=\n"
      "-----END PUBLIC KEY-----\n"};
  seeds["source"] = files_in("tests/plugins", ".cu");
  seeds["draft"] = files_in("tests/cli/drafts", ".cu");
  seeds["draft"].emplace_back(
      "unsigned __cudaPushCallConfiguration(dim3);\n"
      "template <class T> static void k(T* x) { __wrapper__device_stub_k(x); }\n"
      "void f() { (__cudaPushCallConfiguration(1, 2)) ? (void)0 : k(0); }\n# 1 \"a.stub.c\"\n");
  seeds["launches"] = {
      "f:\n\t.long kerndock_begin\n\tcall _Z1kPf@PLT\n\tjmp .L3\n.L2:\n"
      "\t.long kerndock_end, 0, 2, 2, 1\n.L3:\n\t.long kerndock_end, 33, 5, 2, 129\n"};
  seeds["directives"] = files_in("sdk/include/kerndock/nvrtc", ".h");
  seeds["directives"].emplace_back(
      "#if __has_include(<a.h>) && HAS(\"b.h\")\r%:import \"c.h\"\n#define D <d.h>\n#include D");
  seeds["inputs"] = {text("file - {} k.cu\nfolder 1:2:3 - a\nlacks - - b.h\n", sha256(""))};
  seeds["flags"] = {"-D\nA=1,B\n-UA\n--define-macro=F(x)=(x)\n-DNDEBUG\n-Ia\n--include-path\n/b,c",
                    "-Xcompiler\n-O2,-D,N=1 -isystem/d\n--pre-include=e.h\n-std\nc++20\n-lineinfo"};
  seeds["steps"] = step_seeds();
  seeds["tuning"] = {read_file(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.10/tuning.toml")};
  seeds["shapes"] = {read_file(KERNDOCK_SOURCE_FOLDER "/tests/stored/0.10/shapes.toml")};
  seeds["embedded"] = {
      "version = 1\n[sums]\n\"k.cu\" = \"00\"\n[files]\n\"../a/k.cu\" = \"2F2F0A\"\n"};
  seeds["news"] = news_seeds();
  seeds["command"] = command_seeds();
  add_images(seeds);
  seeds["translation"] = seeds["linking"] = seeds["rewriting"] = seeds["ptx"];
  add_arrays(seeds);
  seeds["png"] = png_seeds();
  seeds["pnm"] = pnm_seeds();
  return seeds;
}

}  // namespace

std::vector<std::string> seeds_for(std::string_view parser) {
  static Seeds seeds = gather();
  return seeds[parser];
}

}  // namespace kerndock::test
