! Works 20 ms on thread 0 and 100 ms on thread 1, five times, and prints how long that really took.
module fluid
    use omp_lib
    double precision :: work_s(0:1) = 0
contains
    subroutine solve()
        double precision :: start, now
        !$omp parallel num_threads(2) private(start, now)
        start = omp_get_wtime()
        now = start
        do while (now < start + 0.02d0 + 0.08d0 * omp_get_thread_num())
            now = omp_get_wtime()
        end do
        work_s(omp_get_thread_num()) = work_s(omp_get_thread_num()) + now - start
        !$omp end parallel
    end subroutine
end module

program planted
    use fluid
    integer :: i
    do i = 1, 5
        call solve()
    end do
    write (0, *) work_s
end program
