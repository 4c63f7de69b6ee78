! Marks regions of a Fortran program for the hotbin profiler, as hotbin.h does for C.
!
!     use hotbin
!     call hotbin_region_begin("solve");  ...  call hotbin_region_end("solve")
!
! A .mod file suits only one compiler, so compile this file with the program. There is nothing to link, and
! without the profiler the calls do nothing. Trailing blanks are not part of a name.
module hotbin
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hotbin_region_begin, hotbin_region_end, hotbin_region_add, hotbin_pause, hotbin_resume

  ! The question and its answer are those of hotbin.h.
  integer(c_int), parameter :: hooks_question = 1751281201

  type, bind(c) :: hooks_table
    type(c_funptr) :: region_begin, region_end, region_add, set_paused
  end type

  interface
    function ask(question, answer, bytes) bind(c, name="confstr")
      import :: c_int, c_ptr, c_size_t
      integer(c_int), value :: question
      type(c_ptr) :: answer
      integer(c_size_t), value :: bytes
      integer(c_size_t) :: ask
    end function
  end interface

  abstract interface
    subroutine name_hook(name, length) bind(c)
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine

    subroutine duration_hook(name, length, seconds) bind(c)
      import :: c_char, c_size_t, c_double
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      real(c_double), value :: seconds
    end subroutine

    subroutine pause_hook(is_paused) bind(c)
      import :: c_int
      integer(c_int), value :: is_paused
    end subroutine
  end interface

  ! One word, so that threads that ask at once all see a whole answer.
  integer(c_intptr_t), parameter :: not_asked = -1
  integer(c_intptr_t), volatile, save :: hooks_address = not_asked

contains

  recursive function find_hooks() result(hooks)
    type(hooks_table), pointer :: hooks
    type(c_ptr) :: answer

    hooks => null()
    if (hooks_address == not_asked) then
      answer = c_null_ptr
      if (ask(hooks_question, answer, c_sizeof(answer)) == 0) answer = c_null_ptr
      hooks_address = transfer(answer, hooks_address)
    end if
    if (hooks_address /= 0) call c_f_pointer(transfer(hooks_address, c_null_ptr), hooks)
  end function

  recursive subroutine call_with_name(address, name)
    type(c_funptr), value :: address
    character(len=*), intent(in) :: name
    procedure(name_hook), pointer :: hook

    call c_f_procpointer(address, hook)
    call hook(name, len_trim(name, c_size_t))
  end subroutine

  recursive subroutine hotbin_region_begin(name)
    character(len=*), intent(in) :: name
    type(hooks_table), pointer :: hooks

    hooks => find_hooks()
    if (associated(hooks)) call call_with_name(hooks%region_begin, name)
  end subroutine

  recursive subroutine hotbin_region_end(name)
    character(len=*), intent(in) :: name
    type(hooks_table), pointer :: hooks

    hooks => find_hooks()
    if (associated(hooks)) call call_with_name(hooks%region_end, name)
  end subroutine

  recursive subroutine hotbin_region_add(name, seconds)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: seconds
    type(hooks_table), pointer :: hooks
    procedure(duration_hook), pointer :: hook

    hooks => find_hooks()
    if (.not. associated(hooks)) return
    call c_f_procpointer(hooks%region_add, hook)
    call hook(name, len_trim(name, c_size_t), seconds)
  end subroutine

  recursive subroutine set_paused(is_paused)
    integer(c_int), value :: is_paused
    type(hooks_table), pointer :: hooks
    procedure(pause_hook), pointer :: hook

    hooks => find_hooks()
    if (.not. associated(hooks)) return
    call c_f_procpointer(hooks%set_paused, hook)
    call hook(is_paused)
  end subroutine

  recursive subroutine hotbin_pause()
    call set_paused(1_c_int)
  end subroutine

  recursive subroutine hotbin_resume()
    call set_paused(0_c_int)
  end subroutine
end module
