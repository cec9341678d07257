# add_program_test(NAME TARGET ARGUMENT...) runs a program on the CPU, on the simulated device and,
# where there is one, on the GPU. It passes if the program exits with 0.
function(add_program_test name target)
    set(devices cpu sim)
    if(LAPILLI_WITH_CUDA AND LAPILLI_GPUS_PRESENT)
        list(APPEND devices cuda)
    endif()
    set(simulator ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/liblapilli_sim.so)
    set(environment_cpu LAPILLI_DEVICE=cpu)
    set(environment_sim LAPILLI_DEVICE=cuda:0 LAPILLI_GPU_BACKEND=${simulator})
    set(environment_cuda LAPILLI_DEVICE=cuda:0)
    foreach(device ${devices})
        add_test(NAME ${device}.${name} COMMAND ${target} ${ARGN})
        set_tests_properties(${device}.${name} PROPERTIES
            LABELS ${device} ENVIRONMENT "${environment_${device}}" TIMEOUT 300)
    endforeach()
endfunction()
