# The target `test_library`: cmocka, as installed, or else fetched into the build folder.
# Without a network, -DLAPILLI_CMOCKA_ARCHIVE=PATH names a copy of the same archive.
option(LAPILLI_FETCH_CMOCKA "Fetch cmocka even where it is installed" OFF)
set(LAPILLI_CMOCKA_ARCHIVE https://cmocka.org/files/1.1/cmocka-1.1.5.tar.xz
    CACHE STRING "Where to fetch cmocka 1.1.5 from")

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)

if(CMOCKA_INCLUDE_DIR AND CMOCKA_LIBRARY AND NOT LAPILLI_FETCH_CMOCKA)
    # A copy in lib/ lets the build folder run on a machine without cmocka.
    file(COPY ${CMOCKA_LIBRARY} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} FOLLOW_SYMLINK_CHAIN)
    cmake_path(GET CMOCKA_LIBRARY FILENAME file_name)
    add_library(test_library INTERFACE)
    target_include_directories(test_library SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR})
    target_link_libraries(test_library INTERFACE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${file_name})
    return()
endif()

# cmocka is one source file. Its own build is passed over, since it changes global settings.
include(FetchContent)
FetchContent_Declare(cmocka
    URL ${LAPILLI_CMOCKA_ARCHIVE}
    URL_HASH SHA256=f0ccd8242d55e2fd74b16ba518359151f6f8383ff8aef4976e48393f77bba8b6
    SOURCE_SUBDIR none)
FetchContent_MakeAvailable(cmocka)
add_library(test_library STATIC ${cmocka_SOURCE_DIR}/src/cmocka.c)
target_include_directories(test_library SYSTEM PUBLIC ${cmocka_SOURCE_DIR}/include)
target_compile_options(test_library PRIVATE -w)
target_compile_definitions(test_library PRIVATE
    _GNU_SOURCE HAVE_INTTYPES_H HAVE_MALLOC_H HAVE_SIGNAL_H HAVE_STRINGS_H HAVE_STRSIGNAL
    HAVE_SIGLONGJMP HAVE_GCC_THREAD_LOCAL_STORAGE)
