# Makes one binary that needs no other file. Its libraries come only from the sysroot that scripts/release makes.
set(libraries ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind IN ITEMS INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
# The compiler would take its own copies of the C and C++ libraries first.
add_link_options(-B${libraries} -B${CMAKE_SYSROOT}/usr/lib/gcc/${CMAKE_LIBRARY_ARCHITECTURE}/12)

set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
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
