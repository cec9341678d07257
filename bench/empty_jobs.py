"""What a pool costs: the time of a job that does nothing, on two workers."""

import time

import lapilli

JOBS = 20_000


def seconds_for_each(awaited: bool) -> float:
    with lapilli.Pool(workers_each=2) as pool:
        start = time.perf_counter()
        for _ in range(JOBS):
            future = pool.submit(int)
            if awaited:
                future.result()
    return (time.perf_counter() - start) / JOBS


if __name__ == "__main__":
    print(f"in a stream   {1e6 * seconds_for_each(awaited=False):6.2f} us a job")
    print(f"each awaited  {1e6 * seconds_for_each(awaited=True):6.2f} us a job")
