/* Gaussian-process regression: gaussian_process [SAMPLES]
 *
 * Recovers a smooth surface from noisy samples y. With K the covariance of the samples, the weights
 * solve (K + noise^2 I) w = y, and the estimate at a point p is the sum of k(p, p_i) w_i. */
#include "example.h"

#include <string.h>

static const double noise = 0.1, length_scale = 0.6;

typedef struct samples {
    int64_t count;
    double *x, *y, *height;
} samples;

static double surface(double x, double y)
{
    return sin(3 * x) * cos(2 * y);
}

/* The squared-exponential kernel, between a point and sample i. */
static double covariance(double x, double y, samples s, int64_t i)
{
    double dx = (x - s.x[i]) / length_scale, dy = (y - s.y[i]) / length_scale;
    return exp(-(dx * dx + dy * dy) / 2);
}

static samples take_samples(int64_t count)
{
    samples s = {count, zeros(count), zeros(count), zeros(count)};
    for (int64_t i = 0; i < count; i++) {
        s.x[i] = random_number();
        s.y[i] = random_number();
        /* Three uniform numbers sum to a bell of variance 1. */
        double error = random_number() + random_number() + random_number();
        s.height[i] = surface(s.x[i], s.y[i]) + noise * error;
    }
    return s;
}

/* The lower triangle of K + noise^2 I. */
static double *covariance_matrix(samples s)
{
    int64_t n = s.count;
    double *k = zeros(n * n);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = j; i < n; i++)
            k[i + j * n] = covariance(s.x[j], s.y[j], s, i);
        k[j + j * n] += noise * noise;
    }
    return k;
}

/* Finds the weights, and returns the seconds that factoring and solving took on the device. */
static double fit(lapilli_queue *queue, const double *k, samples s, double *weights)
{
    int64_t n = s.count;
    lapilli_matrix a = device_matrix(queue, n, n), b = device_matrix(queue, n, 1);
    double seconds = 0;
    for (int run = 0; run < 2; run++) { /* the first run also loads the kernels */
        must(lapilli_copy(queue, lapilli_matrix_of(k, n, n, n), a));
        must(lapilli_copy(queue, lapilli_matrix_of(s.height, n, 1, n), b));
        double start = wall_seconds();
        must(lapilli_posv(queue, LAPILLI_LOWER, a, b, NULL));
        must(lapilli_queue_sync(queue));
        seconds = wall_seconds() - start;
    }
    must(lapilli_copy(queue, b, lapilli_matrix_of(weights, n, 1, n)));
    must(lapilli_free(queue, a.data));
    must(lapilli_free(queue, b.data));
    return seconds;
}

/* |y - K w| / (|K| |w| + |y|) in the maximum norm. No entry of K is negative. */
static double backward_error(const double *k, samples s, const double *weights)
{
    int64_t n = s.count;
    double *residual = zeros(n), *row_sums = zeros(n);
    for (int64_t j = 0; j < n; j++) {
        residual[j] += s.height[j] - k[j + j * n] * weights[j];
        row_sums[j] += k[j + j * n];
        for (int64_t i = j + 1; i < n; i++) {
            residual[i] -= k[i + j * n] * weights[j];
            residual[j] -= k[i + j * n] * weights[i];
            row_sums[i] += k[i + j * n];
            row_sums[j] += k[i + j * n];
        }
    }
    double scale = largest_entry(row_sums, n) * largest_entry(weights, n);
    double error = largest_entry(residual, n) / (scale + largest_entry(s.height, n));
    free(residual);
    free(row_sums);
    return error;
}

/* The root mean square of the estimate's error, at new points. */
static double prediction_error(samples s, const double *weights)
{
    enum { POINTS = 500 };
    double squares = 0;
    for (int point = 0; point < POINTS; point++) {
        double x = random_number(), y = random_number(), error = -surface(x, y);
        for (int64_t i = 0; i < s.count; i++)
            error += covariance(x, y, s, i) * weights[i];
        squares += error * error;
    }
    return sqrt(squares / POINTS);
}

/* A few seconds' work in all, and a matrix that takes at most half of the device's memory. */
static int64_t samples_for(lapilli_queue *queue)
{
    size_t room;
    must(lapilli_queue_memory_limit(queue, &room));
    size_t n = strcmp(lapilli_queue_device(queue), "cpu") == 0 ? 4096 : 16384;
    while (n > 64 && n * n * sizeof(double) > room / 2)
        n /= 2;
    return (int64_t)n;
}

int main(int argc, char **argv)
{
    lapilli_queue *queue;
    must(lapilli_queue_create(&queue, NULL));
    int64_t n = size_argument(argc, argv, samples_for(queue));
    printf("Gaussian-process regression on %lld samples with noise %g\n", (long long)n, noise);
    print_device(queue);

    samples s = take_samples(n);
    double *k = covariance_matrix(s), *weights = zeros(n);
    double seconds = fit(queue, k, s, weights);
    double backward = backward_error(k, s, weights), prediction = prediction_error(s, weights);
    /* The surface has a few dozen degrees of freedom, over which the noise averages out. */
    int right = backward < 1e-14 && prediction < 20 * noise / sqrt((double)n);
    printf("factor and solve  %.1f ms, %.3g TFLOP/s\n", 1e3 * seconds,
           pow((double)n, 3) / 3 / seconds / 1e12);
    printf("backward error    %.1e\n", backward);
    printf("prediction error  %.4f, %s\n", prediction, right ? "ok" : "WRONG");

    free(s.x);
    free(s.y);
    free(s.height);
    free(k);
    free(weights);
    must(lapilli_queue_destroy(queue));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
