add_library(callgate_fuzz_targets STATIC clients.cpp framing.cpp http.cpp message.cpp places.cpp policy.cpp
                                         sql.cpp values.cpp)
target_link_libraries(callgate_fuzz_targets PRIVATE callgate_desktop callgate_mcp callgate_net callgate_policy
                                                    Boost::headers nlohmann_json::nlohmann_json)

# Only clang can link it, but every build compiles and lints it.
add_library(callgate_fuzz_main OBJECT libfuzzer.cpp)
if(CALLGATE_SANITIZE MATCHES fuzzer)
  add_executable(callgate_fuzz $<TARGET_OBJECTS:callgate_fuzz_main>)
  target_link_libraries(callgate_fuzz PRIVATE callgate_fuzz_targets)
  target_link_options(callgate_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(callgate_fuzz_targets PRIVATE -O0 -U_FORTIFY_SOURCE)
endif()
