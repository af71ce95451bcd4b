# A project that knows fewcast only as an installed package.
cmake_minimum_required(VERSION 3.18)
project(outside LANGUAGES C)

find_package(fewcast 1 REQUIRED COMPONENTS mpi)

add_executable(accuracy accuracy.c)
target_link_libraries(accuracy PRIVATE fewcast::fewcast)

add_executable(accuracy_mpi accuracy_mpi.c)
target_link_libraries(accuracy_mpi PRIVATE fewcast::fewcast_mpi)
