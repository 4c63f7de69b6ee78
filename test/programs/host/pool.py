"""Adds squares in pools of processes, started in each of the ways that multiprocessing has."""
import multiprocessing


def squares(count):
    return sum(i * i for i in range(count))


if __name__ == "__main__":
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, sum(pool.map(squares, [1_000_000] * 8)))
