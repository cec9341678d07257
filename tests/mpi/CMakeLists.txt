add_executable(lapilli-test-mpi
    dense.c main.c test_failures.c test_memory.c test_results.c trial.c)
target_link_libraries(lapilli-test-mpi PRIVATE lapilli_mpi m ${CMAKE_DL_LIBS})
if(TARGET scalapack)
    target_sources(lapilli-test-mpi PRIVATE test_scalapack.c)
    target_link_libraries(lapilli-test-mpi PRIVATE scalapack)
else()
    message(STATUS "No tests against ScaLAPACK: they need it, as in libscalapack-openmpi-dev")
endif()

# add_ranks_test(NAME RANKS TARGET ARGUMENT...) is add_program_test for several ranks. They run
# alone, since a rank that waits for a message gives its whole turn on a core to any other program.
function(add_ranks_test name ranks target)
    add_program_test(${name} ${CMAKE_COMMAND} -E env MPIEXEC=${MPIEXEC_EXECUTABLE}
        ${CMAKE_CURRENT_SOURCE_DIR}/launch ${ranks} $<TARGET_FILE:${target}> ${ARGN})
    foreach(device cpu sim cuda)
        if(TEST ${device}.${name})
            set_tests_properties(${device}.${name} PROPERTIES RUN_SERIAL ON)
        endif()
    endforeach()
endfunction()

add_ranks_test(mpi 6 lapilli-test-mpi)
if(LAPILLI_SANITIZE) # six simulators would be slow, and MPI's own leaks would fail the tester
    set_tests_properties(sim.mpi PROPERTIES DISABLED ON)
elseif(LAPILLI_PROGRAMS)
    add_ranks_test(bench.mpi 2 lapilli-bench-mpi posv gesv -n 50 -b 8 -r 1)
endif()

add_test(NAME mpi-exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    -DLIBRARY=$<TARGET_FILE:lapilli_mpi> -DHEADER=${PROJECT_SOURCE_DIR}/include/lapilli_mpi.h
    -DPINNED=${CMAKE_CURRENT_SOURCE_DIR}/exports.txt
    -P ${PROJECT_SOURCE_DIR}/tests/c/check_exports.cmake)
set_tests_properties(mpi-exports PROPERTIES LABELS cpu)
