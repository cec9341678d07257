/* Between MAGMA's options and LAPACK's letters. */
#include "call.h"

#include <ctype.h>

/* A word begins with LAPACK's letter. Where an option has two, the first is the one given out. */
static const struct {
    int option;
    const char *word;
} words[] = {
    {MagmaFalse, "No"},
    {MagmaTrue, "Yes"},
    {MagmaRowMajor, "Row"},
    {MagmaColMajor, "Column"},
    {MagmaNoTrans, "No transpose"},
    {MagmaTrans, "Transpose"},
    {MagmaConjTrans, "Conjugate transpose"},
    {MagmaUpper, "Upper"},
    {MagmaLower, "Lower"},
    {MagmaFull, "General"},
    {MagmaNonUnit, "Non-unit"},
    {MagmaUnit, "Unit"},
    {MagmaLeft, "Left"},
    {MagmaRight, "Right"},
    {MagmaBothSides, "Both"},
    {MagmaOneNorm, "1"},
    {MagmaOneNorm, "One"},
    {MagmaTwoNorm, "2"},
    {MagmaFrobeniusNorm, "Frobenius"},
    {MagmaFrobeniusNorm, "Euclidean"},
    {MagmaInfNorm, "Infinity"},
    {MagmaMaxNorm, "Maximum"},
    {MagmaDistUniform, "Uniform"},
    {MagmaDistSymmetric, "Symmetric"},
    {MagmaDistNormal, "Normal"},
    {MagmaHermGeev, "Hermitian"},
    {MagmaHermPoev, "Positive"},
    {MagmaNonsymPosv, "Nonsymmetric"},
    {MagmaSymPosv, "Symmetric"},
    {MagmaNoPacking, "N"},
    {MagmaPackSubdiag, "U"},
    {MagmaPackSupdiag, "L"},
    {MagmaPackColumn, "C"},
    {MagmaPackRow, "R"},
    {MagmaPackLowerBand, "B"},
    {MagmaPackUpeprBand, "Q"},
    {MagmaPackAll, "Z"},
    {MagmaNoVec, "None"},
    {MagmaVec, "Vectors"},
    {MagmaIVec, "Identity"},
    {MagmaAllVec, "All"},
    {MagmaSomeVec, "Some"},
    {MagmaOverwriteVec, "Overwrite"},
    {MagmaRangeAll, "All"},
    {MagmaRangeV, "Values"},
    {MagmaRangeI, "Indices"},
    {MagmaQ, "Q"},
    {MagmaP, "P"},
    {MagmaForward, "Forward"},
    {MagmaBackward, "Backward"},
    {MagmaColumnwise, "Columnwise"},
    {MagmaRowwise, "Rowwise"},
};

enum { WORDS = sizeof words / sizeof *words };

/* The options of one kind share all digits but the last. */
static int option_for(const char *function, int first, char letter)
{
    for (int k = 0; k < WORDS; k++)
        if (words[k].option / 10 == first / 10 && *words[k].word == toupper((unsigned char)letter))
            return words[k].option;
    if (first == MagmaUpper) /* as in LAPACK's laset and lacpy */
        return MagmaFull;
    fail(&(call){.name = function}, -1, "'%c' is not one of its letters", letter);
    return 0;
}

static const char *word_for(const char *function, int first, int option)
{
    for (int k = 0; k < WORDS; k++)
        if (words[k].option == option && option / 10 == first / 10)
            return words[k].word;
    fail(&(call){.name = function}, -1, "%d is not one of its options", option);
    return "?";
}

const char *lapack_const_str(int option)
{
    return word_for(__func__, option, option);
}

#define CONVERTERS(kind, first)                                                                    \
    magma_##kind##_t magma_##kind##_const(char letter)                                             \
    {                                                                                              \
        return option_for(__func__, first, letter);                                                \
    }                                                                                              \
    const char *lapack_##kind##_const(magma_##kind##_t option)                                     \
    {                                                                                              \
        return word_for(__func__, first, option);                                                  \
    }

CONVERTERS(bool, MagmaFalse)
CONVERTERS(order, MagmaRowMajor)
CONVERTERS(trans, MagmaNoTrans)
CONVERTERS(uplo, MagmaUpper)
CONVERTERS(diag, MagmaNonUnit)
CONVERTERS(side, MagmaLeft)
CONVERTERS(norm, MagmaOneNorm)
CONVERTERS(dist, MagmaDistUniform)
CONVERTERS(sym, MagmaHermGeev)
CONVERTERS(pack, MagmaNoPacking)
CONVERTERS(vec, MagmaNoVec)
CONVERTERS(range, MagmaRangeAll)
CONVERTERS(vect, MagmaQ)
CONVERTERS(direct, MagmaForward)
CONVERTERS(storev, MagmaColumnwise)
