/* potrf, potrs, posv and potri. */
#include "host.h"
#include "library.h"

static void check_triangle(call *c)
{
    check_letter(c, UPLO, "UL");
    check_square(c);
}

static void check_triangle_and_b(call *c)
{
    check_letter(c, UPLO, "UL");
    check_system(c);
}

static lapilli_status run_potrf(call *c)
{
    return lapilli.potrf(c->queue, letter(c, UPLO), square_a(c), &c->info);
}

static lapilli_status run_potrs(call *c)
{
    return lapilli.potrs(c->queue, letter(c, UPLO), square_a(c), right_hand_sides(c));
}

static lapilli_status run_posv(call *c)
{
    return lapilli.posv(c->queue, letter(c, UPLO), square_a(c), right_hand_sides(c), &c->info);
}

static lapilli_status run_potri(call *c)
{
    int32_t ignored;
    if (!is_invertible_else_void(letter(c, UPLO), square_a(c), &c->info))
        return LAPILLI_SUCCESS;
    return lapilli.potri(c->queue, letter(c, UPLO), square_a(c), &ignored);
}

const routine potrf = {square_volume, FACTOR_CROSSOVER, check_triangle, run_potrf};
const routine potrs = {substitution_volume, FACTOR_CROSSOVER, check_triangle_and_b, run_potrs};
const routine posv = {system_volume, FACTOR_CROSSOVER, check_triangle_and_b, run_posv};
const routine potri = {square_volume, FACTOR_CROSSOVER, check_triangle, run_potri};
