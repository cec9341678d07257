# cmake -DNM=nm -DLIBRARY=FILE -DHEADER=FILE -DPINNED=exports.txt -P check_exports.cmake
# The library exports the pinned names, and the header declares them, with no more and no fewer.
# Programs depend on every name that was ever released, so that list only grows.
cmake_policy(SET CMP0007 NEW)
file(STRINGS ${PINNED} pinned)

function(expect_pinned place names)
    set(missing ${pinned})
    list(REMOVE_ITEM missing ${names})
    list(REMOVE_ITEM names ${pinned})
    if(missing OR names)
        message(SEND_ERROR "Against ${PINNED}, ${place} lacks [${missing}] and adds [${names}]")
    endif()
endfunction()

execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY}
    OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" exported "${table}")
list(FILTER exported EXCLUDE REGEX "^(_init|_fini|_end|_edata|__bss_start|__odr_asan.*|)$")
expect_pinned(${LIBRARY} "${exported}")

file(READ ${HEADER} text)
string(REGEX MATCHALL "\n(const )?[a-z0-9_]+ \\*?lapilli_[a-z_]+\\(" declared "${text}")
list(TRANSFORM declared REPLACE ".*(lapilli_[a-z_]+)\\($" "\\1")
expect_pinned(${HEADER} "${declared}")
