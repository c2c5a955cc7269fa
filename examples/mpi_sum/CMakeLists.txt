cmake_minimum_required(VERSION 3.22)
project(mpi_sum LANGUAGES CXX)

if(NOT TARGET kerndock::runtime)
  find_package(kerndock REQUIRED)
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

add_executable(mpi_sum main.cpp)
target_link_libraries(mpi_sum PRIVATE kerndock::runtime MPI::MPI_CXX)
