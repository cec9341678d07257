#include "vector.h"

#include <complex.h>
#include <math.h>

double worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

bool is_real(vector x)
{
    for (int64_t i = 0; i < x.length; i++)
        if (cimag(x.entries[i]) != 0)
            return false;
    return true;
}

vector part_of(vector x, int64_t first, int64_t length)
{
    return (vector){x.entries + first, length};
}

double two_norm(vector x)
{
    double squares = 0;
    for (int64_t i = 0; i < x.length; i++)
        squares += creal(x.entries[i] * conj(x.entries[i]));
    return sqrt(squares);
}

double distance(vector x, vector y)
{
    double largest = 0;
    for (int64_t i = 0; i < x.length; i++)
        largest = worse(largest, cabs(x.entries[i] - y.entries[i]));
    return largest;
}

vector minus(vector x, vector y)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] -= y.entries[i];
    return x;
}

vector plus(vector x, vector y)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] += y.entries[i];
    return x;
}

vector plus_multiple(vector x, double scale, vector y)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] += scale * y.entries[i];
    return x;
}

vector times_diagonal(vector d, vector x)
{
    for (int64_t i = 0; i < x.length; i++)
        x.entries[i] *= d.entries[i];
    return x;
}

double real_dot(vector x, vector y)
{
    double sum = 0;
    for (int64_t i = 0; i < x.length; i++)
        sum += creal(conj(x.entries[i]) * y.entries[i]);
    return sum;
}
