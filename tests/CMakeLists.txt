find_package(GTest REQUIRED)

add_subdirectory(fuzz)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(callgate_tests ${sources})
target_include_directories(callgate_tests PRIVATE .)
target_link_libraries(callgate_tests PRIVATE callgate_cli callgate_fuzz_targets GTest::gtest_main nlohmann_json::nlohmann_json)
# The code under test is optimised; the tests themselves need only compile quickly.
target_compile_options(callgate_tests PRIVATE -O0 -U_FORTIFY_SOURCE)

set_target_properties(callgate_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

add_executable(without support/without.cpp)
target_link_libraries(without PRIVATE PkgConfig::seccomp)

include(GoogleTest)
gtest_discover_tests(callgate_tests DISCOVERY_MODE PRE_TEST)
