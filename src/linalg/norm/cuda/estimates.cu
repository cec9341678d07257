/* The steps of a condition estimate. All sums are in double precision. */
#include "device/cuda/context.cuh"
#include "device/cuda/primitives/segments.cuh"
#include "linalg/norm/operations.h"

namespace
{

/* A vector's 1-norm, and the first of its largest entries. */
struct Sizes {
    double sum, largest;
    int place;

    INLINE Sizes with(Sizes other) const
    {
        const bool theirs =
            other.largest > largest || (other.largest == largest && other.place < place);
        return {sum + other.sum, theirs ? other.largest : largest, theirs ? other.place : place};
    }
};

/* A segment for each member. All its threads follow the state, and the first one stores it. */
template <class T>
__global__ void __launch_bounds__(Segments::threads)
    take_estimate_step(Segments segments, estimate_step step, Batch<T> vectors, estimator e)
{
    const int n = vectors.rows;
    segments.for_each_vector([&](int64_t k, bool active) {
        estimate_state s = state_before(active ? step : START_UNIFORM, e, k);
        active &= !sits_out(step, s);
        const View<T> x = vectors[active ? k : 0];
        auto load = [&](int64_t i) { return reads_x(step) ? x.load(i, 0) : T{}; };

        Sizes sizes = {0, 0, 0};
        if (reads_x(step)) {
            segments.for_each_entry(0, active ? n : 0, load, [&](int64_t i, T entry) {
                const double size = magnitude_in_double(entry);
                sizes = sizes.with({size, size, int(i)});
            });
            sizes = segments.reduce(sizes, [](Sizes a, Sizes b) { return a.with(b); });
        }
        if (!active)
            return;
        const double a_norm = saturated(e.a_norm[k]), scale = sqrt(a_norm);
        s = state_after(step, s, sizes.sum, sizes.place, n, a_norm);
        if (segments.rank() == 0 && step != START_ALTERNATING)
            keep_state(e, k, s);
        segments.for_each_entry(0, concludes(step) ? 0 : n, load, [&](int64_t i, T old) {
            const auto next = takes_signs(step) && !is_zero(old)
                                  ? sign_of(old)
                                  : as<DoubleOf<T>>(next_entry(step, s, i, n));
            x.store(i, 0, as<T>(next * scale));
        });
    });
}

lapilli_status estimate(device_stream *stream, estimate_step step, matrix x, estimator e)
{
    return for_type(stream, x.type, [&](auto element) {
        using T = decltype(element);
        return launch_segments<Sizes>(take_estimate_step<T>, stream, Segments(x.batch, x.rows),
                                      step, Batch<T>(x), e);
    });
}

} // namespace

ENTER_OPERATIONS
{
    auto &table = table_at(cuda_backend.norm);
    table.estimate = estimate;
}
