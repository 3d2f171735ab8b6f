# A user's project, for `cargo xtask packages`.
cmake_minimum_required(VERSION 3.20)
project(trial C)
find_package(lanecl 0.1 REQUIRED)
enable_testing()

add_executable(saxpy ../../examples/c/saxpy.c)
target_link_libraries(saxpy lanecl::OpenCL)
lanecl_add_test(NAME sound COMMAND saxpy PROFILE nvidia OPTIONS --strict)

file(READ ../../examples/c/saxpy.c source)
string(REPLACE "a * x[i];" "a * x[i] + 0 * x[i + 1];" source "${source}")
file(WRITE "${CMAKE_BINARY_DIR}/overrun.c" "${source}")
add_executable(overrun "${CMAKE_BINARY_DIR}/overrun.c")
target_link_libraries(overrun lanecl::OpenCL)
lanecl_add_test(NAME faulty COMMAND overrun)
