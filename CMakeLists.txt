cmake_minimum_required(VERSION 3.22)
project(callgate VERSION 0.2.0 LANGUAGES CXX)

option(CALLGATE_TESTS "Build the tests and benchmarks" ON)
option(CALLGATE_WERROR "Treat warnings as errors" OFF)
option(CALLGATE_STATIC "Make a self-contained binary, from the libraries in CMAKE_SYSROOT" OFF)
set(CALLGATE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
set(CALLGATE_PROFILE "" CACHE STRING "With GCC, `generate` counts branches as it runs, and `use` optimises by the counts")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")
# A folder is one translation unit, since most of a file's time would go to the headers that all of them read.
# So names in anonymous namespaces must differ within a folder.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each folder as one unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
# ccache rewrites the sources' paths, by which a profile knows its functions.
if(CCACHE AND NOT CALLGATE_PROFILE)
  # With a base folder, two checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

# Designated initialisers that leave fields at their defaults are the house style.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fstack-protector-strong -fno-plt)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(LINKER:-z,relro,-z,now,--as-needed)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Bytes beyond ASCII then compare as they do on x86-64, where all tests run.
  add_compile_options(-fsigned-char)
endif()
if(CALLGATE_WERROR)
  add_compile_options(-Werror)
endif()
if(CALLGATE_SANITIZE)
  # The vptr check needs a pipe, and so cries wolf when a test uses up the descriptors.
  add_compile_options(-fsanitize=${CALLGATE_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CALLGATE_SANITIZE})
  # Asio has fences, which ThreadSanitizer does not model.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()

if(CALLGATE_PROFILE STREQUAL generate)
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
elseif(CALLGATE_PROFILE STREQUAL use)
  # Code that did not run is still optimised for speed, and threads may have lost each other's counts.
  add_compile_options(-fprofile-use -fprofile-partial-training -fprofile-correction -Wno-missing-profile)
endif()

if(CALLGATE_STATIC)
  include(cmake/Static.cmake)
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_path(PROTOZERO_FOLDER protozero/pbf_writer.hpp REQUIRED)
find_path(TOML_FOLDER toml++/toml.h REQUIRED)
pkg_check_modules(absl_time REQUIRED IMPORTED_TARGET absl_time)
pkg_check_modules(cjose REQUIRED IMPORTED_TARGET cjose)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.37)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

add_subdirectory(src)
if(CALLGATE_STATIC)
  callgate_link_statically(callgate)
else()
  # Only the release links it, but every build compiles and lints it.
  add_library(callgate_no_modules OBJECT src/os/static/no_modules.cpp)
endif()
add_subdirectory(packaging)
if(CALLGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
