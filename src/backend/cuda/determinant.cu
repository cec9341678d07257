/* Determinants, as products that keep their power of two apart and so never leave the range. */
#include "context.cuh"
#include "kernels/groups.cuh"

namespace
{

template <class D> INLINE D times_power_of_two(D x, int exponent)
{
    return as<D>(
        Complex<double>{ldexp(real_part(x), exponent), ldexp(imaginary_part(x), exponent)});
}

/* fraction * 2^exponent, where the fraction's larger part is in [1/2, 1), 0 or not finite. */
template <class D> struct Scaled {
    D fraction;
    int64_t exponent;

    INLINE static Scaled of(D x, int64_t exponent = 0)
    {
        int shift = 0;
        if (is_finite(x))
            frexp(fmax(fabs(real_part(x)), fabs(imaginary_part(x))), &shift);
        return {times_power_of_two(x, -shift), exponent + shift};
    }

    INLINE Scaled times(Scaled other) const
    {
        return of(fraction * other.fraction, exponent + other.exponent);
    }

    INLINE D value() const
    {
        constexpr int64_t beyond_range = 4096;
        return times_power_of_two(fraction, int(max(-beyond_range, min(exponent, beyond_range))));
    }

    INLINE D sign() const { return is_zero(fraction) ? D{} : sign_of(fraction); }

    /* The factor 2 makes it exactly 0 for a product of 1. */
    INLINE double log_magnitude() const
    {
        return log(2 * magnitude_in_double(fraction)) + double(exponent - 1) * M_LN2;
    }
};

INLINE double sign_of_exchange(int64_t row, int32_t with, int rows)
{
    return with < 1 || with > rows ? NAN : with == row + 1 ? 1 : -1;
}

/* A group for each member. */
template <class T>
__global__ void __launch_bounds__(Groups::threads)
    multiply_entries(Groups groups, Batch<T> column, exchanges pivots, Batch<T> result,
                     double *log_magnitude)
{
    using D = DoubleOf<T>;
    groups.for_each_vector([&](int64_t k, bool exists) {
        auto signed_entry = [&](int64_t i) {
            const int32_t with = pivots.with[k * pivots.batch_stride + i];
            return as<D>(column[k].load(i, 0)) * sign_of_exchange(i, with, column.rows);
        };
        auto product = Scaled<D>::of(as<D>(1.0));
        groups.for_each_entry(0, exists ? column.rows : 0, signed_entry,
                              [&](int64_t, D x) { product = product.times(Scaled<D>::of(x)); });
        product = groups.reduce(product, [](Scaled<D> x, Scaled<D> y) { return x.times(y); });
        if (!exists || groups.rank() != 0)
            return;
        result[k].store(0, 0, as<T>(log_magnitude ? product.sign() : product.value()));
        if (log_magnitude)
            log_magnitude[k] = product.log_magnitude();
    });
}

lapilli_status signed_product(device_stream *stream, matrix column, exchanges pivots, matrix result,
                              double *log_magnitude)
{
    return for_type(stream, result.type, [&](auto element) {
        using T = decltype(element);
        return launch_groups<Scaled<DoubleOf<T>>>(
            multiply_entries<T>, stream, Groups(result.batch, column.rows), Batch<T>(column),
            pivots, Batch<T>(result), log_magnitude);
    });
}

} // namespace

void add_determinant(backend &table)
{
    table.signed_product = signed_product;
}
