// `kerndock run` and `kerndock list`, on the device in KERNDOCK_DEVICE.

#include "base/system.hpp"
#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"
#include "tools/arrays/array_file.hpp"
#include "tools/arrays/npy.hpp"

namespace kerndock::test {
namespace {

const std::string saxpy = "run saxpy a=2 x=1,2,3 y=10,20,30";
const std::string probe = "run --plugins " KERNDOCK_TEST_PLUGINS " ";

TEST_CASE_FIXTURE(Sandbox, "run prints its outputs, and nothing else") {
  const Result result = kerndock(saxpy);
  CHECK(result.status == 0);
  CHECK(result.out == "out = [12, 24, 36]\n");
  CHECK(result.err.empty());
  CHECK(succeed(saxpy + " --json") ==
        text("{{\"device\":\"{}\",\"outputs\":{{\"out\":[12,24,36]}}}}\n",
             environment("KERNDOCK_DEVICE").value()));
  CHECK_MENTIONS(succeed("--json --device cpu " + saxpy), "\"device\":\"cpu\"");
}

TEST_CASE_FIXTURE(Sandbox, "run keeps JSON valid, and fractions short") {
  CHECK_MENTIONS(succeed("run saxpy a=1 x=0.1,nan,-inf y=0,0,0 --json"), R"([0.1,"nan","-inf"])");
}

TEST_CASE_FIXTURE(Sandbox, "run reads and writes .npy files") {
  tools::write_array_file(*this / "x.npy", tools::parse_values("1,2;3,4", type_of<float>));
  tools::write_array_file(*this / "y.npy", tools::parse_values("10,20,30,40", type_of<double>));
  CHECK_MENTIONS(succeed("run saxpy a=2 x=@x.npy y=@y.npy out=@out.npy"), "out is in out.npy");
  CHECK(tools::parse_npy(read("out.npy")).bytes ==
        tools::parse_values("12,24,36,48", type_of<float>).bytes);

  const std::string before = read("out.npy");
  CHECK(kerndock("run saxpy a=2 x=@x.npy y=1 out=@out.npy").status == 1);
  CHECK(read("out.npy") == before);
  CHECK_MENTIONS(kerndock("run saxpy a=2 x=@gone.npy y=1").err, "x: can't open gone.npy");
}

TEST_CASE_FIXTURE(Sandbox,
                  "a type is chosen by name, or else by the first file that has one of them") {
  tools::write_array_file(*this / "i64.npy", tools::parse_values("1", type_of<std::int64_t>));
  tools::write_array_file(*this / "f32.npy", tools::parse_values("1", type_of<float>));
  tools::write_array_file(*this / "f64.npy", tools::parse_values("1", type_of<double>));
  const auto chosen = [&](const std::string& values) {
    succeed("run axpy out=@out.npy " + values);
    return to_string(tools::parse_npy(read("out.npy")).type);
  };
  CHECK(chosen("a=1 x=1 y=1") == "f32");
  CHECK(chosen("a=1 y=@f64.npy x=@f32.npy") == "f64");
  CHECK(chosen("a=1 x=@i64.npy y=@f64.npy") == "f64");
  CHECK(chosen("a=@f64.npy x=@f32.npy y=1") == "f64");
  CHECK(chosen("a=1 x=@f64.npy y=1 T=f16") == "f16");
  CHECK_MENTIONS(kerndock("run axpy a=1 x=1 y=1 T=i32").err, "T = i32 is not among its types");
  CHECK_MENTIONS(kerndock(saxpy + " out=null").err, "out: it is null, but is not optional");
}

TEST_CASE_FIXTURE(Sandbox, "run reads text and raw files, and writes CSV") {
  write("x.CSV", "a;b\r\n1,5;2\r\n3;4\r\n");
  write("y.bin", tools::parse_values("10,20,30,40", type_of<float>).bytes);
  succeed("run saxpy a=2 x=@x.CSV y=@y.bin out=@out.csv");
  CHECK(succeed("run saxpy a=0 x=0,0,0,0 y=@out.csv --json").ends_with("[13,24,36,48]}}\n"));
  succeed("run transpose x=@x.CSV out=@out.csv");
  CHECK(read("out.csv") == "1.5,3.0\n2.0,4.0\n");

  write("bad.txt", "1\nx\n");
  write("gap.txt", "x\n\n1\n\n2\n\n");
  write("odd.bin", "12345");
  write("x.npz", "PK\3\4");
  const auto error = [&](const std::string& values) {
    return kerndock("run saxpy a=1 " + values).err;
  };
  CHECK_MENTIONS(error("x=@bad.txt y=1,2"), "x: bad.txt: row 2, column 1: 'x' is not a number");
  CHECK(error("x=@gap.txt y=1,2") ==
        "kerndock: warning: gap.txt: row 4 has no value, and is passed over\n");
  CHECK_MENTIONS(error("x=@odd.bin y=1"), "odd.bin: it has 5 bytes");
  CHECK_MENTIONS(error("x=@x.npz y=1"), "x.npz: it is a zip archive");
  CHECK_MENTIONS(error("x=1 y=1 out=@out.xls"), "must end in .npy or .csv");
  CHECK_MENTIONS(error("x=1 y=1 out=@no/out.csv"), "there is no folder no");
  CHECK_MENTIONS(kerndock(probe + "row_sums x=1,2;3,4 sums=@a.csv means=@./a.csv").err,
                 "sums already goes to a.csv");
}

TEST_CASE_FIXTURE(
    Sandbox, "an output keeps the old file's link and permissions, or all of it if writing fails") {
  write("kept.csv", "7\n");
  fs::permissions(*this / "kept.csv", fs::perms{0600});
  fs::create_symlink("kept.csv", *this / "out.csv");
  const Result full = kerndock("run saxpy a=1 x=zeros:4000000 y=zeros:4000000 out=@out.csv",
                               {"sh", "-c", "trap '' XFSZ; ulimit -f 8192; exec \"$@\"", "sh"});
  CHECK_MENTIONS(full.err, "can't write", "File too large");
  CHECK(read("kept.csv") == "7\n");

  succeed(saxpy + " out=@out.csv");
  CHECK(read("kept.csv") == "12.0\n24.0\n36.0\n");
  CHECK(fs::status(*this / "out.csv").permissions() == fs::perms{0600});
}

TEST_CASE_FIXTURE(Sandbox, "run takes vectors, shapes, extents, nulls and geometry") {
  CHECK(succeed(probe + "pointer_then_int4 v=1,-2,3,4") == "out = [1, -2, 3, 4]\n");
  CHECK(succeed(probe + "row_sums x=1,2;3,4") == "sums = [3, 7]\nmeans = [1.5, 3.5]\n");
  CHECK(succeed(probe + "row_sums x=1,2,3,4 rows=1 means=null") == "sums = [10]\n");
  CHECK(succeed(probe + "mark_diagonal rows=2 cols=3") == "x = [[1, 0, 0], [0, 1, 0]]\n");
  CHECK(succeed(probe + "places --grid 1,2 --block 2") == "out = [0, 1, 10000, 10001]\n");
  CHECK(succeed(probe + "first_four x=1,2,3,4 out=zeros:2") == "out = [10, 0]\n");
  CHECK(succeed(probe + "count_launches count=4 x=1") == "count = [5]\n");
  CHECK(succeed(probe + "fill_bytes n=2000") ==
        "out = [0, 1, 2, ..., 240, 241, 242]  # u8[2000]\n");

  succeed(probe + "count_launches count=4 x=1 count=@count.npy");
  CHECK(tools::parse_npy(read("count.npy")).bytes == tools::parse_values("5", type_of<int>).bytes);
}

TEST_CASE_FIXTURE(Sandbox, "a wrong call exits with 1, and wrong usage with 2") {
  const auto check = [&](const std::string& line, int status, const std::string& message) {
    const Result result = kerndock(line);
    CHECK(result.status == status);
    CHECK(result.out.empty());
    CHECK_MENTIONS(result.err, message);
  };
  check("run saxpy a=2 x=1,2,3 y=1,2", 1, "blas.saxpy: y has 2 elements, but n = 3 (from x)");
  check("run saxpy a=2 x=1,2,3", 1, "y is missing");
  check("run saxpy a=two x=1 y=1", 1, "blas.saxpy: a: 'two' is not a number");
  check("run saxpy a=1,2 x=1 y=1", 1, "a is a buffer of 2 f32");
  check(saxpy + " outt=1.5", 1, "did you mean out?");
  check(saxpy + " --block 2048", 1, "block.x = 2048");
  check("run saxpyy", 1, "did you mean saxpy?");
  check(probe + "first_four x=1,2,3,4", 1, "out must be given");
  check(saxpy + " --device gpu", 1, "auto, cpu, cuda or cuda:N");
  check(saxpy + " --plugins nowhere", 1, "'nowhere' is not a file or a folder");
  check("run saxpy 2", 2, "'2' must be NAME=VALUE");
  check(saxpy + " --grid a", 2, "--grid");
  check(saxpy + " --fast", 2, "--fast");
  check("run", 2, "kernel is required");
}

TEST_CASE_FIXTURE(Sandbox, "bench makes up inputs, and counts the bytes that the schema gives") {
  CHECK_MENTIONS(succeed("bench saxpy a=2 n=1000"), "blas.saxpy on ", "device time",
                 "for 12000 bytes", "a large copy's");
  CHECK_MENTIONS(succeed("bench transpose T=f64 rows=10 cols=7 --json"), R"("bytes":1120,)",
                 R"("device_us":)", R"("copy_gb_per_s":)");
  CHECK_MENTIONS(succeed("bench mix salt=1 rounds=0 from=1,2,3 --plugins " KERNDOCK_TEST_PLUGINS),
                 "for 36 bytes");
  CHECK_MENTIONS(kerndock("bench saxpy a=2").err, "n can't be inferred");
}

TEST_CASE_FIXTURE(Sandbox, "list shows each kernel with its parameters") {
  CHECK_MENTIONS(succeed("list"), "blas.saxpy(f32 a, in f32 x[n]", "out = a * x + y");
  CHECK_MENTIONS(succeed("list --json"), R"({"kernels":[{"name":"blas.)");
  CHECK_MENTIONS(succeed("KERNDOCK_PLUGINS=" KERNDOCK_TEST_PLUGINS " list"), "probe.places");
}

}  // namespace
}  // namespace kerndock::test
