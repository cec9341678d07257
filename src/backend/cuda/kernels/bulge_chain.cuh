/* A sweep with many double shifts: a chain of small bulges, chased down the diagonal one window at
 * a time. Each bulge has half a warp, which keeps its next turn in registers.
 *
 * Moving bulges are three rows apart, so that they turn different rows. Resting ones need only two,
 * since each has already cleared its column. So they start and stop one step after another. */
#pragma once

#include "kernels/shifts.cuh"
#include "kernels/window.cuh"

constexpr int lanes_of_bulge = 16, most_bulges = widest_window / 4;

template <class T> class BulgeChain
{
    const int number = int(threadIdx.x) / lanes_of_bulge, rank = int(threadIdx.x) % lanes_of_bulge;
    int begin = 0, end = 0, bulges = 0;
    int front = 0; /* the row of the first bulge's next turn; in row `begin` - 1, it is made */
    Turn<T> turn = {};

    INLINE int rear() const { return front - 2 * (bulges - 1); }

    /* Turns the lines from `first` to `last`, two at a time so as to have their loads in flight. */
    INLINE void turn_lines(Turn<T> by, T *lines, int across, int along, int first, int last,
                           bool has_third) const
    {
        for (int line = first + rank; line <= last; line += 2 * lanes_of_bulge) {
            const bool has_second = line + lanes_of_bulge <= last;
            T *one = lines + line * across, *two = one + lanes_of_bulge * across;
            const Triple<T> x = by.applied_to(Triple<T>::at(one, along, has_third));
            const Triple<T> y =
                by.applied_to(has_second ? Triple<T>::at(two, along, has_third) : Triple<T>{});
            x.store(one, along, has_third);
            if (has_second)
                y.store(two, along, has_third);
        }
    }

public:
    /* The block from row `first` to `last` - 1 is to be swept. */
    INLINE void start(int first, int last, int count)
    {
        begin = first;
        end = last;
        bulges = count;
        front = begin - 1;
    }

    INLINE bool is_under_way() const { return bulges > 0 && rear() < end - 1; }
    INLINE int window_top() const { return max(rear(), begin); }

    /* Takes the chain to the bottom of a window that starts at window_top(), and whose U is I. */
    INLINE void advance(const Window<T> &w, const Eigenpair<T> *shifts)
    {
        const int top = window_top(), lead = front - top;
        const int steps = top + w.order == end ? end - 1 - rear() : w.order - 3 - lead;
        for (int time = 0; time < steps + bulges - 1; time++) {
            const int k = lead + time - 3 * number;
            const bool moves = number < bulges && number <= time && time < number + steps;
            const bool turns = moves && 0 <= k && k < w.order - 1, has_third = k + 2 < w.order;
            /* U has zeros in the other rows. They go with the shorter of the two parts of H. */
            auto turn_u = [&] {
                turn_lines(turn, &w.u(0, k), 1, w.ld, max(lead - 2 * number, 0),
                           min(lead + time + 2, w.order - 1), has_third);
            };
            if (turns) {
                turn_lines(turn.conjugated(), &w.h(k, 0), w.ld, 1, k, w.order - 1, has_third);
                if (2 * k >= w.order)
                    turn_u();
            }
            __syncthreads();
            if (turns) {
                turn_lines(turn, &w.h(0, k), 1, w.ld, 0, min(k + 3, w.order - 1), has_third);
                if (2 * k < w.order)
                    turn_u();
            }
            __syncthreads();
            prepare_turn(w, k + 1, moves, shifts[number]);
        }
        front += steps;
        __syncthreads();
    }

private:
    INLINE void prepare_turn(const Window<T> &w, int k, bool moves, const Eigenpair<T> &shifts)
    {
        const bool will_turn = moves && 0 <= k && k < w.order - 1, has_third = k + 2 < w.order;
        RealOf<T> length = 0;
        if (will_turn)
            turn = Turn<T>::toward(k > 0 ? Triple<T>::at(&w.h(k, k - 1), 1, has_third)
                                         : shifts.bulge([&](int i, int j) { return w.h(i, j); }, 0),
                                   length);
        __syncwarp();
        if (will_turn && k > 0 && rank < 2 + has_third)
            w.h(k + rank, k - 1) = as<T>(rank == 0 ? length : 0);
    }
};
