# Makes one binary that needs no other file. scripts/release builds the archives that Debian does not ship,
# and names their folder in CALLGATE_STATIC.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
list(PREPEND CMAKE_LIBRARY_PATH ${CALLGATE_STATIC})
set(Boost_USE_STATIC_LIBS ON)
set(OPENSSL_USE_STATIC_LIBS ON)
# glibc does not start a static program that has a search path for libraries.
set(CMAKE_SKIP_RPATH ON)

# The packages' own CMake files know only their shared libraries.
function(callgate_use_archive target name)
  find_library(${name}_ARCHIVE ${name} REQUIRED)
  get_target_property(configurations ${target} IMPORTED_CONFIGURATIONS)
  foreach(configuration IN LISTS configurations)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_${configuration} ${${name}_ARCHIVE})
  endforeach()
endfunction()

function(callgate_link_statically program)
  callgate_use_archive(fmt::fmt fmt)
  callgate_use_archive(simdjson::simdjson simdjson)
  set_property(TARGET PkgConfig::cjose APPEND PROPERTY INTERFACE_LINK_LIBRARIES jansson OpenSSL::Crypto)
  target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src/os/static/no_modules.cpp)
  target_link_options(${program} PRIVATE -static-pie)
endfunction()
