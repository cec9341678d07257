add_library(lapilli SHARED
    api/arguments.c
    api/blas.c
    api/cholesky.c
    api/entries.c
    api/general.c
    api/hermitian.c
    api/inverse.c
    api/lu.c
    api/norm.c
    api/overlap.c
    api/plan.c
    api/portions.c
    api/qr.c
    api/request.c
    api/svd.c
    api/views.c
    backend/cpu/balance.c
    backend/cpu/blas_threads.c
    backend/cpu/cpu.c
    backend/cpu/entries.c
    backend/cpu/lapack.c
    backend/cpu/members.c
    backend/cpu/reductions.c
    backend/cpu/schur.c
    backend/cpu/second_try.c
    backend/cpu/spectra.c
    backend/cpu/values.c
    blas/entries.c
    blas/product.c
    blas/triangular.c
    eigen/general.c
    eigen/hermitian.c
    eigen/hessenberg.c
    eigen/unitary.c
    factor/cholesky.c
    factor/inverse.c
    factor/lu.c
    factor/qr.c
    factor/reflectors.c
    factor/tall_qr.c
    norm/condition.c
    norm/norm.c
    outofcore/blas.c
    outofcore/cholesky.c
    outofcore/lu.c
    outofcore/qr.c
    outofcore/slabs.c
    outofcore/station.c
    outofcore/sweeps.c
    runtime/call.c
    runtime/crew.c
    runtime/device.c
    runtime/error.c
    runtime/event.c
    runtime/future.c
    runtime/gpu_module.c
    runtime/host.c
    runtime/kernel.c
    runtime/launch.c
    runtime/located.c
    runtime/memory.c
    runtime/pieces.c
    runtime/pool.c
    runtime/progress.c
    runtime/queue.c
    runtime/scratch.c
    runtime/transfer.c
    runtime/worker.c
    spectrum/band.c
    spectrum/band_solver.c
    spectrum/scaling.c
    svd/least_norm.c
    svd/svd.c)
target_include_directories(lapilli PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_compile_definitions(lapilli PRIVATE _GNU_SOURCE)
target_link_libraries(lapilli PRIVATE openblas Threads::Threads ${CMAKE_DL_LIBS} m)
set_target_properties(lapilli PROPERTIES C_VISIBILITY_PRESET hidden)

# The CPU's functions have the signatures of backend.h, much of which they do not need.
file(GLOB cpu_sources backend/cpu/*.c)
set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)

if(LAPILLI_WITH_CUDA)
    add_subdirectory(backend/cuda)
endif()
