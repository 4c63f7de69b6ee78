"""Idles in each way that Python builds on semaphores, and prints how long it waited for one real lock."""
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

lock, jobs, event = threading.Lock(), queue.Queue(), threading.Event()


def wait_for_lock():
    began = time.monotonic()
    with lock:
        print(time.monotonic() - began)


def start(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    return thread


with ThreadPoolExecutor(3) as pool:
    threads = [start(jobs.get), start(event.wait)]
    for _ in range(3):
        list(pool.map(time.sleep, [0.01] * 3))
        start(time.sleep, 0.05).join()
    with lock:
        threads.append(start(wait_for_lock))
        time.sleep(0.15)
    jobs.put(None)
    event.set()
    for thread in threads:
        thread.join()
