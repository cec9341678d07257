# The backend without its tuning table. The simulated device compiles the same files.
set(LAPILLI_CUDA_SOURCES
    cholesky.cu context.cu entries.cu memory.cu products.cu streams.cu triangular.cu
    vector_solve.cu
    exchanges.cu lu.cu qr.cu tall_qr.cu)
list(TRANSFORM LAPILLI_CUDA_SOURCES PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
