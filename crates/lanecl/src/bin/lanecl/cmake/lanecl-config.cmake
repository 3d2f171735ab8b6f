# lanecl's CMake package. It defines:
#
#   lanecl::OpenCL   a target to link, with OpenCL's headers
#   lanecl::lanecl   the command
#   lanecl_add_test(NAME <name> COMMAND <target or program> [<argument>...]
#                   [LIKE <clinfo file> | PROFILE <name>] [OPTIONS <option of lanecl check>...]
#                   [WORKING_DIRECTORY <folder>])

get_filename_component(_lanecl_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
find_program(lanecl_COMMAND lanecl HINTS "${_lanecl_prefix}" PATH_SUFFIXES bin Scripts)
find_path(OpenCL_INCLUDE_DIR NAMES CL/cl.h OpenCL/cl.h)
unset(_lanecl_prefix)

macro(_lanecl_require condition reason)
  if(NOT ${condition})
    set(lanecl_FOUND FALSE)
    set(lanecl_NOT_FOUND_MESSAGE "${reason}")
    return()
  endif()
endmacro()

_lanecl_require(lanecl_COMMAND "The command lanecl is neither beside this package nor in PATH.")
_lanecl_require(OpenCL_INCLUDE_DIR "OpenCL's headers are missing. Install them (opencl-headers on Debian), or set OpenCL_INCLUDE_DIR.")

if(NOT TARGET lanecl::OpenCL)
  if(WIN32 OR APPLE)
    # There a program is linked against the loader or the framework, and `lanecl check` stands in for that.
    find_package(OpenCL QUIET)
    _lanecl_require(OpenCL_FOUND "OpenCL's import library is missing. Install Khronos's SDK, or set OpenCL_LIBRARY.")
    add_library(lanecl::OpenCL INTERFACE IMPORTED)
    set_target_properties(lanecl::OpenCL PROPERTIES INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)
  else()
    # The command carries the library. Its copy has the loader's name, so the program also runs on any other device.
    execute_process(COMMAND "${lanecl_COMMAND}" install --prefix "${CMAKE_BINARY_DIR}/_lanecl"
                    OUTPUT_QUIET RESULT_VARIABLE _lanecl_status)
    string(COMPARE EQUAL "${_lanecl_status}" 0 _lanecl_is_installed)
    _lanecl_require(_lanecl_is_installed "lanecl could not write its library to the build folder.")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${lanecl_COMMAND}")
    add_library(lanecl::OpenCL SHARED IMPORTED)
    set_target_properties(lanecl::OpenCL PROPERTIES
      IMPORTED_LOCATION "${CMAKE_BINARY_DIR}/_lanecl/lib/lanecl/libOpenCL.so.1"
      IMPORTED_SONAME libOpenCL.so.1
      INTERFACE_INCLUDE_DIRECTORIES "${OpenCL_INCLUDE_DIR}")
  endif()
  add_executable(lanecl::lanecl IMPORTED)
  set_target_properties(lanecl::lanecl PROPERTIES IMPORTED_LOCATION "${lanecl_COMMAND}")
endif()

# Adds a test to CTest that fails if its command does, or if the checks find a fault.
function(lanecl_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;LIKE;PROFILE;WORKING_DIRECTORY" "COMMAND;OPTIONS")
  if(NOT DEFINED test_NAME OR NOT DEFINED test_COMMAND OR DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "lanecl_add_test takes NAME and COMMAND, and perhaps LIKE, PROFILE, OPTIONS and WORKING_DIRECTORY")
  endif()
  list(GET test_COMMAND 0 program)
  if(TARGET "${program}")
    list(REMOVE_AT test_COMMAND 0)
    list(INSERT test_COMMAND 0 "$<TARGET_FILE:${program}>")
  endif()
  if(DEFINED test_LIKE)
    get_filename_component(like "${test_LIKE}" ABSOLUTE)
    list(APPEND test_OPTIONS --like "${like}")
  endif()
  if(DEFINED test_PROFILE)
    list(APPEND test_OPTIONS --profile "${test_PROFILE}")
  endif()
  if(NOT DEFINED test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  add_test(NAME "${test_NAME}" COMMAND "${lanecl_COMMAND}" check ${test_OPTIONS} -- ${test_COMMAND}
           WORKING_DIRECTORY "${test_WORKING_DIRECTORY}")
endfunction()
