// Sums the squares of 0 to COUNT - 1. Each rank takes a slice, on the device that its deployment
// gives it:
//
//   KERNDOCK_DEVICE=local-rank KERNDOCK_PLUGINS=squares mpirun -n 4 mpi_sum 100000

#include <mpi.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <kerndock/kerndock.hpp>

namespace {

double sum_squares(std::int64_t first, std::int64_t end) {
  const kerndock::Runtime runtime;
  kerndock::Stream stream = runtime.stream();
  const kerndock::Buffer<double> squares = stream.allocate<double>(end - first);
  const kerndock::Buffer<double> sum = stream.allocate<double>(1);
  stream.dispatch("squares.fill", first, squares);
  stream.dispatch("reduce.sum", squares, sum);
  return stream.download(sum).front();
}

}  // namespace

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::int64_t numbers = count > 1 ? std::atoll(words[1]) : 100'000;

  try {
    const double own = sum_squares(numbers * rank / ranks, numbers * (rank + 1) / ranks);
    double total = 0;
    MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) std::printf("%.0f\n", total);
  } catch (const kerndock::Error& error) {
    std::fprintf(stderr, "rank %d: %s\n", rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
