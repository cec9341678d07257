"""What a pool costs: the time of a job that does nothing, on two workers."""

import argparse
import time

import lapilli


def seconds_for_each(jobs: int, awaited: bool) -> float:
    with lapilli.Pool(workers_each=2) as pool:
        start = time.perf_counter()
        for _ in range(jobs):
            future = pool.submit(int)
            if awaited:
                future.result()
    return (time.perf_counter() - start) / jobs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int, nargs="?", default=20_000, help="(%(default)s)")
    jobs = parser.parse_args().jobs
    if jobs < 1:
        parser.error("there must be at least one job")
    print(f"in a stream   {1e6 * seconds_for_each(jobs, awaited=False):6.2f} us a job")
    print(f"each awaited  {1e6 * seconds_for_each(jobs, awaited=True):6.2f} us a job")
