cmake_minimum_required(VERSION 3.16)
project(mpig VERSION 0.1.0 DESCRIPTION "Pig Latin on MongoDB and on files" LANGUAGES C)

set(MPIG_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(MPIG_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions guard against our own bugs and are off the hot paths, so they stay in.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-std=gnu17 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffp-contract=off) # Java never fuses a multiplication with an addition.
if(MPIG_WERROR)
  add_compile_options(-Werror)
endif()
if(MPIG_SANITIZE)
  add_compile_definitions(MPIG_SANITIZED)
  add_compile_options(-O1 -g1 -fsanitize=${MPIG_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-maybe-uninitialized) # Its manual warns of false ones with sanitizers.
  else()
    add_compile_options(-fno-sanitize=pointer-overflow) # An empty list ends at NULL + 0.
  endif()
  add_link_options(-fsanitize=${MPIG_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(MONGOC REQUIRED IMPORTED_TARGET mongoc2 libmongoc-1.0)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libpcre2-8 readline gmp libxxhash zlib libzstd
                  libcrypto libxml-2.0 libisal libdeflate snappy liblzma)
pkg_check_modules(CURL REQUIRED libcurl>=7.75) # Only its headers: it is loaded when first used.
find_library(UNISTRING unistring REQUIRED)
find_package(BZip2 REQUIRED)

# Everything but main is a library, which the unit tests link too.
file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS src/*.c stdlib/*.c)
list(FILTER ENGINE_SOURCES EXCLUDE REGEX "src/shell/main\\.c$")
add_library(engine STATIC ${ENGINE_SOURCES})
target_include_directories(engine PUBLIC src . ${CURL_INCLUDE_DIRS})
target_link_libraries(engine PUBLIC PkgConfig::MONGOC PkgConfig::LIBRARIES ${UNISTRING}
                                    BZip2::BZip2 Threads::Threads ${CMAKE_DL_LIBS} m)

# The Python worker goes into the program as a zip file.
set(WORKER_FOLDER ${CMAKE_SOURCE_DIR}/src/udf/python/worker)
set(WORKER_ZIP ${CMAKE_BINARY_DIR}/worker.zip)
file(GLOB_RECURSE WORKER_SOURCES CONFIGURE_DEPENDS ${WORKER_FOLDER}/*.py)
add_custom_command(OUTPUT ${WORKER_ZIP} DEPENDS ${WORKER_SOURCES} WORKING_DIRECTORY ${WORKER_FOLDER}
                   COMMAND ${CMAKE_COMMAND} -E tar cf ${WORKER_ZIP} --format=zip ${WORKER_SOURCES}
                   VERBATIM)
set_source_files_properties(src/udf/python/interpreter.c PROPERTIES OBJECT_DEPENDS ${WORKER_ZIP}
                            COMPILE_DEFINITIONS WORKER_ZIP="${WORKER_ZIP}")

# So does the Spark driver, as it is.
set(SPARK_DRIVER ${CMAKE_SOURCE_DIR}/src/cluster/driver.py)
set_source_files_properties(src/cluster/spark.c PROPERTIES OBJECT_DEPENDS ${SPARK_DRIVER}
                            COMPILE_DEFINITIONS SPARK_DRIVER="${SPARK_DRIVER}")
set_source_files_properties(src/base/version.c PROPERTIES
                            COMPILE_DEFINITIONS MPIG_VERSION="${PROJECT_VERSION}")

# So do the macros that are written in Pig, as rows of a table.
file(GLOB_RECURSE MACRO_FILES CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/stdlib/macros
     stdlib/macros/*.pig)
foreach(path ${MACRO_FILES})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS stdlib/macros/${path})
  file(READ stdlib/macros/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  string(APPEND MACRO_ROWS "{\"${path}\", \"${bytes}\"},\n")
endforeach()
file(GENERATE OUTPUT generated/macro_files.inc CONTENT "${MACRO_ROWS}")
set_source_files_properties(stdlib/macros.c PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/generated)

add_executable(mpig src/shell/main.c)
target_link_libraries(mpig PRIVATE engine)

include(packaging/install.cmake)

add_executable(bench-client EXCLUDE_FROM_ALL bench/client.c)
target_link_libraries(bench-client PRIVATE PkgConfig::MONGOC)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
  enable_testing()
  file(GLOB UNIT_TESTS CONFIGURE_DEPENDS tests/unit/*.c)
  add_custom_target(unit-tests)
  add_executable(hand-driver EXCLUDE_FROM_ALL tests/tasks/hand_driver.c)
  target_link_libraries(hand-driver PRIVATE engine)
  add_library(inject MODULE EXCLUDE_FROM_ALL tests/faults/inject.c)
  target_compile_options(inject PRIVATE -U_FORTIFY_SOURCE) # That defines the same functions.
  target_link_libraries(inject PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(unit-tests hand-driver inject)
  foreach(source ${UNIT_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE engine PkgConfig::CMOCKA)
    target_compile_definitions(${name} PRIVATE SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    add_dependencies(unit-tests ${name})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  add_subdirectory(tests/fuzz)
endif()
