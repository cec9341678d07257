# cmake -DNM=nm -DLIBRARY=FILE [-DHEADER=lapilli.h] -P check_exports.cmake
# The library exports only lapilli_*; with a header, exactly the functions that it declares.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY}
    OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" exported "${table}")
list(FILTER exported EXCLUDE REGEX "^(_init|_fini|_end|_edata|__bss_start|__odr_asan.*|)$")

if(HEADER)
    file(READ ${HEADER} text)
    string(REGEX MATCHALL "\n(const )?[a-z0-9_]+ \\*?lapilli_[a-z_]+\\(" declared "${text}")
    list(TRANSFORM declared REPLACE ".*(lapilli_[a-z_]+)\\($" "\\1")
else()
    set(declared ${exported})
    list(FILTER declared INCLUDE REGEX "^lapilli_")
endif()
if(NOT declared)
    message(FATAL_ERROR "Found no functions to compare")
endif()

set(missing ${declared})
list(REMOVE_ITEM missing ${exported})
list(REMOVE_ITEM exported ${declared})
if(missing OR exported)
    message(FATAL_ERROR "${LIBRARY} lacks [${missing}] and should not export [${exported}]")
endif()
