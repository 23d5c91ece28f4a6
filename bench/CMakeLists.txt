find_package(benchmark REQUIRED)
include_directories(${PROJECT_SOURCE_DIR}/tests)

add_executable(policy_bench policy_bench.cpp)
target_link_libraries(policy_bench PRIVATE callgate_policy benchmark::benchmark_main)

add_executable(message_bench message_bench.cpp)
target_link_libraries(message_bench PRIVATE callgate_mcp callgate_net benchmark::benchmark_main)

add_executable(stdio_bench stdio_bench.cpp)
target_link_libraries(stdio_bench PRIVATE callgate_json callgate_os)

add_executable(audit_bench audit_bench.cpp)
target_link_libraries(audit_bench PRIVATE callgate_audit)

add_executable(secrets_bench secrets_bench.cpp)
target_link_libraries(secrets_bench PRIVATE callgate_os callgate_secrets)

add_executable(provenance_bench provenance_bench.cpp)
target_link_libraries(provenance_bench PRIVATE callgate_provenance benchmark::benchmark_main)
