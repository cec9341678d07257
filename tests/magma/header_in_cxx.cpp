/* The header serves C++, holds MAGMA's numbers, and passes complex scalars as the library expects.
 */
#include <magma_v2.h>

static_assert(MagmaColMajor == 102 && MagmaConjTrans == 113 && MagmaHessenberg == 124);
static_assert(MagmaUnit == 132 && MagmaBothSides == 143 && MagmaRealMaxNorm == 178);
static_assert(MagmaDistNormal == 203 && MagmaSymPosv == 244 && MagmaPackAll == 298);
static_assert(MagmaBacktransVec == 307 && MagmaRangeI == 313 && MagmaP == 323);
static_assert(MagmaBackward == 392 && MagmaRowwise == 402);

int main()
{
    magma_queue_t queue;
    magmaDoubleComplex *on_device, x[] = {MAGMA_Z_MAKE(1, 2), MAGMA_Z_MAKE(3, 4), MAGMA_Z_ONE};
    magma_init();
    magma_queue_create(0, &queue);
    if (magma_zmalloc(&on_device, 3) != MAGMA_SUCCESS)
        return 1;
    magma_zsetvector(3, x, 1, on_device, 1, queue);
    magma_zgemm(MagmaNoTrans, MagmaNoTrans, 1, 1, 1, MAGMA_Z_MAKE(0, 1), on_device, 1,
                on_device + 1, 1, MAGMA_Z_MAKE(2, 3), on_device + 2, 1, queue);
    magma_zgetvector(3, on_device, 1, x, 1, queue);
    magma_free(on_device);
    magma_queue_destroy(queue);
    return magma_finalize() || MAGMA_Z_REAL(x[2]) != -8 || MAGMA_Z_IMAG(x[2]) != -2;
}
