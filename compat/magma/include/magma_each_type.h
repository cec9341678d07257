/* Includes MAGMA_TEMPLATE once for each of the four types, with these defined:
 *
 *     MAGMA_T, MAGMA_R          the element, and its real type
 *     MAGMA_NAME(potrf)         magma_dpotrf, say
 *     MAGMA_GET(potrf_nb)       magma_get_dpotrf_nb
 *     MAGMA_EITHER(syrk, herk)  the first for a real type, and the second for a complex one
 *     MAGMA_IS_COMPLEX          0 or 1
 */
#define MAGMA_PASTE(prefix, letter, name) prefix##letter##name
#define MAGMA_JOIN(prefix, letter, name) MAGMA_PASTE(prefix, letter, name)
#define MAGMA_NAME(name) MAGMA_JOIN(magma_, MAGMA_LETTER, name)
#define MAGMA_GET(name) MAGMA_JOIN(magma_get_, MAGMA_LETTER, name)

#define MAGMA_IS_COMPLEX 0
#define MAGMA_EITHER(if_real, if_complex) if_real
#define MAGMA_T MAGMA_R

#define MAGMA_LETTER s
#define MAGMA_R float
#include MAGMA_TEMPLATE
#undef MAGMA_LETTER
#undef MAGMA_R

#define MAGMA_LETTER d
#define MAGMA_R double
#include MAGMA_TEMPLATE
#undef MAGMA_LETTER
#undef MAGMA_R

#undef MAGMA_IS_COMPLEX
#undef MAGMA_EITHER
#undef MAGMA_T
#define MAGMA_IS_COMPLEX 1
#define MAGMA_EITHER(if_real, if_complex) if_complex

#define MAGMA_LETTER c
#define MAGMA_R float
#define MAGMA_T magmaFloatComplex
#include MAGMA_TEMPLATE
#undef MAGMA_LETTER
#undef MAGMA_R
#undef MAGMA_T

#define MAGMA_LETTER z
#define MAGMA_R double
#define MAGMA_T magmaDoubleComplex
#include MAGMA_TEMPLATE
#undef MAGMA_LETTER
#undef MAGMA_R
#undef MAGMA_T

#undef MAGMA_IS_COMPLEX
#undef MAGMA_EITHER
#undef MAGMA_GET
#undef MAGMA_NAME
#undef MAGMA_JOIN
#undef MAGMA_PASTE
#undef MAGMA_TEMPLATE
