# A user's project. check.cmake builds it against an installed Lapilli.
cmake_minimum_required(VERSION 3.24)
project(outside LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(lapilli 0.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(by_pkg_config REQUIRED IMPORTED_TARGET lapilli>=0.1)

enable_testing()
foreach(library lapilli::lapilli PkgConfig::by_pkg_config)
    foreach(source solve.c ../c/header_in_cxx.cpp)
        string(MAKE_C_IDENTIFIER ${source}-${library} name)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE ${library})
        add_test(NAME ${name} COMMAND ${name})
    endforeach()
endforeach()
