# The backend without its tuning table. The simulated device compiles the same files.
set(LAPILLI_CUDA_SOURCES
    balance.cu band.cu batch_cholesky.cu batch_lu.cu batch_qr.cu batch_spectra.cu
    batch_triangular.cu chase.cu cholesky.cu compiler.cu context.cu determinant.cu eigenvectors.cu
    entries.cu errors.cu estimates.cu exchanges.cu hessenberg.cu lu.cu memory.cu merge_values.cu
    merge_vectors.cu module.cu norms.cu products.cu qr.cu schur.cu streams.cu tall_qr.cu
    thin_solve.cu triangular.cu unchase.cu unitary.cu user_kernels.cu values.cu vector_solve.cu)
list(TRANSFORM LAPILLI_CUDA_SOURCES PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
