! Burns its time in a module procedure.
module physics
contains
    subroutine relax(total)
        real, volatile :: total
        real :: now
        integer :: i
        now = 0
        do while (now < 0.2)
            do i = 1, 500000
                total = total + 1
            end do
            call cpu_time(now)
        end do
    end subroutine
end module

program names
    use physics
    real :: total = 0
    call relax(total)
end program
