! Seven steps under a padded name, one in a pause, and one that is timed by the program.
program steps
  use hotbin
  use, intrinsic :: iso_c_binding, only: c_double
  implicit none
  character(len=20) :: padded = "step"
  integer :: i

  do i = 1, 8
    if (i == 1) call hotbin_pause()
    call hotbin_region_begin(padded)
    call hotbin_region_end("step")
    call hotbin_resume()
  end do
  call hotbin_region_add("given", 0.25_c_double)
  print *, "done"
end program
