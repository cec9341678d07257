/* gemm and herk. Our kernel has the Hermitian products, and the general ones that cuBLAS cannot
 * express or is slower at. */
#include "device/cuda/primitives/dataflow.cuh"
#include "device/cuda/primitives/entry_grid.cuh"
#include "device/cuda/primitives/tile_product.cuh"
#include "linalg/blas/operations.h"

#include <cstdlib>
#include <cstring>

namespace
{

/* C = alpha A B^T + beta C, a block to a tile. With a lower order, C is Hermitian. */
template <class E>
__global__ void __launch_bounds__(E::threads, E::blocks)
    product_tiles(typename E::W alpha, Batch<typename E::T> a, Batch<typename E::T> b,
                  typename E::W beta, Batch<typename E::T> c, TileOrder order, const int32_t *veto)
{
    using W = typename E::W;
    const int tiles = int(order.count()), member = int(blockIdx.x) / tiles;
    if (is_vetoed(veto, member))
        return;
    const TilePlace at = order[int(blockIdx.x) % tiles];

    typename E::Sums sum = {};
    /* Without a loop around the product, ptxas 13.0 spills the sums in the slower of its forms. */
#pragma unroll 1
    for (int done = 0, end; done < a.cols; done = end) {
        end = done + min(a.cols - done, 1 << 30);
        accumulate<E>(sum, shared_memory<Stages<E>>(), tile_row<E>(a[member], at.row, done, end),
                      tile_row<E>(b[member], at.col, done, end));
    }

    const Tile<typename E::T> tile = {tile_at<E>(c[member], at.row, at.col),
                                      order.lower && at.row == at.col};
    scale<E>(sum, alpha);
    if (!is_zero(beta))
        load_tile<E>(sum, tile,
                     [&](W product, W entry) { return add_product(product, beta, entry); });
    store_tile<E>(sum, tile);
}

/* The same for members that would fill little of a tile, with a thread for each entry. */
template <class T>
__global__ void __launch_bounds__(EntryGrid::threads)
    product_entries(EntryGrid grid, T alpha, Batch<T> a, Batch<T> b, T beta, Batch<T> c,
                    bool hermitian, const int32_t *veto)
{
    for_each_share(grid, [&](const Share &share) {
        if (is_vetoed(veto, share.member))
            return;
        const View<T> result = c[share.member];
        T sums[EntryGrid::entries_each] = {};
        if (a.cols > 0) { /* or there may be no pointers */
            const View<T> left = a[share.member], right = b[share.member];
            for (int k = 0; k < left.cols; k++) {
                const T x = left.load(share.row, k);
                share.each(
                    [&](int e, int64_t j) { sums[e] = add_product(sums[e], x, right.load(k, j)); });
            }
        }
        share.each([&](int e, int64_t j) {
            auto as_stored = [&](T x) {
                return hermitian && j == share.row ? as<T>(real_part(x)) : x;
            };
            const T before = is_zero(beta) ? T{} : as_stored(result.load(share.row, j));
            result.store(share.row, j, as_stored(add_product(alpha * sums[e], beta, before)));
        });
    });
}

lapilli_status own_product(device_stream *stream, scalar alpha, matrix a, matrix b, scalar beta,
                           matrix c, bool hermitian, const int32_t *veto)
{
    if (larger(larger(c.rows, c.cols), a.cols / 2) <= smallest_tile / 2)
        return for_type(stream, c.type, [&](auto element) {
            using T = decltype(element);
            const EntryGrid grid(hermitian ? triangle(LAPILLI_LOWER) : whole_matrix(), c);
            return launch_entry_grid(product_entries<T>, stream, grid, element_from<T>(alpha),
                                     Batch<T>(a), Batch<T>(b), element_from<T>(beta), Batch<T>(c),
                                     hermitian, veto);
        });
    if (is_conjugated(b))
        return own_product(stream, conj(alpha), conjugated(a), conjugated(b), conj(beta),
                           conjugated(c), hermitian, veto);
    return with_engine(stream, c.type, [&](auto engine) {
        using E = decltype(engine);
        using Operand = Batch<typename E::T>;
        using W = typename E::W;
        /* The tiles that run at one time then form nearly a square, which needs the least from
         * memory. */
        constexpr int columns_abreast = 10;
        const TileOrder order = tiles_of<E>(c, columns_abreast, hermitian);
        return launch(product_tiles<E>, unsigned(order.count() * c.batch), E::threads,
                      sizeof(Stages<E>), stream->native, element_from<W>(alpha), Operand(a),
                      Operand(transposed(b)), element_from<W>(beta), Operand(c), order, veto);
    });
}

lapilli_status herk(device_stream *stream, double alpha, matrix a, double beta, matrix c,
                    const int32_t *veto)
{
    return own_product(stream, alpha, a, adjoint(row_range(a, 0, c.cols)), beta, c, true, veto);
}

/* ---- cuBLAS --------------------------------------------------------------------------------- */

struct BlasOperand {
    bool expressible;
    cublasOperation_t operation;
    int64_t ld;
};

BlasOperand for_cublas(matrix a)
{
    if (is_pointer_batch(a) || (a.batch > 1 && a.batch_stride < 0))
        return {};
    if (is_column_major(a) && !is_conjugated(a))
        return {true, CUBLAS_OP_N, leading_dimension(a)};
    return {is_column_major(transposed(a)), is_conjugated(a) ? CUBLAS_OP_C : CUBLAS_OP_T,
            leading_dimension(transposed(a))};
}

bool has_aligned_lines(matrix a)
{
    const uintptr_t line = for_cublas(a).ld * element_size(a.type);
    return (reinterpret_cast<uintptr_t>(address(a, 0, 0)) | line) % 16 == 0;
}

/* Whether the tiles keep this share of the device busy. */
template <class E> bool fills(const Device &device, matrix a, matrix c, double share)
{
    const int64_t places = round_up(tiles_of<E>(c, 1, false).count() * c.batch,
                                    int64_t(E::blocks) * device.multiprocessors);
    return smaller(smaller(c.rows, c.cols), a.cols) >= 2 * E::tile &&
           double(c.rows * c.cols) * double(c.batch) >= share * double(places) * E::tile * E::tile;
}

/* cuBLAS keeps floats off the tensor cores, is slow on doubles out of alignment, and in double
 * complex takes small tiles for some large shapes. But ours pay only if they fill the device. */
bool suits_own_tiles(const Device &device, matrix a, matrix b, matrix c)
{
    if (device.kernels != Kernels::tensor_cores || c.type == LAPILLI_COMPLEX_FLOAT)
        return false;
    if (c.type == LAPILLI_COMPLEX_DOUBLE)
        return fills<TensorCores<Complex<double>>>(device, a, c, 0.9);
    return fills<TensorCores<double>>(device, a, c, 0.8) &&
           (is_single(c.type) || !has_aligned_lines(a) || !has_aligned_lines(b));
}

cudaDataType data_type(lapilli_type type)
{
    if (is_complex(type))
        return type == LAPILLI_COMPLEX_FLOAT ? CUDA_C_32F : CUDA_C_64F;
    return type == LAPILLI_FLOAT ? CUDA_R_32F : CUDA_R_64F;
}

/* Only a "pedantic" compute type keeps the environment from switching cuBLAS to TF32, or to an
 * emulation with fewer bits. No setting of the handle does. On doubles it can take a third longer,
 * so there it waits until such a variable is seen. That is for good, since cuBLAS remembers too. */
cublasComputeType_t compute_type(lapilli_type type)
{
    static std::atomic<bool> may_emulate;
    if (is_single(type))
        return CUBLAS_COMPUTE_32F_PEDANTIC;
    for (const char *name :
         {"CUBLAS_EMULATE_DOUBLE_PRECISION", "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT"})
        if (const char *value = getenv(name); value && strcmp(value, "0") != 0)
            may_emulate = true;
    return may_emulate ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
}

lapilli_status prepare_gemm(device_stream *stream)
{
    if (stream->blas)
        return LAPILLI_SUCCESS;
    return within(stream, [&] {
        cublasHandle_t handle;
        TRY(cublasCreate(&handle));
        stream->blas = handle;
        return LAPILLI_SUCCESS;
    });
}

lapilli_status gemm(device_stream *stream, scalar alpha, matrix a, matrix b, scalar beta, matrix c,
                    const int32_t *veto)
{
    if (!is_column_major(c) && is_column_major(transposed(c)))
        return gemm(stream, alpha, transposed(b), transposed(a), beta, transposed(c), veto);
    const BlasOperand left = for_cublas(a), right = for_cublas(b), result = for_cublas(c);
    if (veto || a.cols == 0 || !left.expressible || !right.expressible || !result.expressible ||
        suits_own_tiles(*stream->device, a, b, c))
        return own_product(stream, alpha, a, b, beta, c, false, veto);

    return within(stream, [&] {
        return with_element(c.type, [&](auto element) {
            using T = decltype(element);
            /* Some of cuBLAS's kernels take -0 for a reason to read C. */
            const T x = element_from<T>(alpha), y = beta == 0.0 ? T{} : element_from<T>(beta);
            const cudaDataType type = data_type(c.type);
            TRY(cublasSetStream(stream->blas, stream->native));
            TRY(cublasGemmStridedBatchedEx_64(
                stream->blas, left.operation, right.operation, c.rows, c.cols, a.cols, &x,
                address(a, 0, 0), type, left.ld, a.batch_stride, address(b, 0, 0), type, right.ld,
                b.batch_stride, &y, address(c, 0, 0), type, result.ld, c.batch_stride, c.batch,
                compute_type(c.type), CUBLAS_GEMM_DEFAULT));
            return LAPILLI_SUCCESS;
        });
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.blas);
    table.prepare_gemm = prepare_gemm;
    table.gemm = gemm;
    table.herk = herk;
}
