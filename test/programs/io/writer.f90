! Writes text and records, and reads the records back.
program writer
  implicit none
  real(8) :: field(5000)
  integer :: step

  field = 1
  open (10, file='table.dat')
  open (11, file='records.dat', form='unformatted')
  do step = 1, 20000
    write (10, *) step, field(1)
  end do
  do step = 1, 50
    write (11) field ! the record
  end do
  rewind (11)
  do step = 1, 50
    read (11) field
  end do
  close (11)
end program
