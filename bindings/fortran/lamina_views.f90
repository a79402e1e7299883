! Arrays of any type as an address and a shape. An array must be a contiguous target while its view is in use.
module lamina_views
   use, intrinsic :: iso_c_binding
   use, intrinsic :: iso_fortran_env, only: int32, int64
   implicit none
   private
   public :: view_of, is_complex

   type, public :: view
      type(c_ptr) :: address = c_null_ptr
      integer(int64) :: rows = 0
      integer :: columns = 1
      integer :: bits = 0 ! of an element
   end type

   interface view_of
      module procedure of_int32, of_int64, of_real, of_complex, of_real_columns, of_complex_columns
   end interface

contains

   pure logical function is_complex(values)
      type(view), intent(in) :: values
      is_complex = values%bits > storage_size(0.0_c_double)
   end function

   type(view) function of_int32(array) result(made)
      integer(int32), intent(in), target :: array(:)
      made = view(c_null_ptr, size(array, 1, int64), 1, storage_size(array))
      if (size(array, kind=int64) > 0) made%address = c_loc(array(1))
   end function

   type(view) function of_int64(array) result(made)
      integer(int64), intent(in), target :: array(:)
      made = view(c_null_ptr, size(array, 1, int64), 1, storage_size(array))
      if (size(array, kind=int64) > 0) made%address = c_loc(array(1))
   end function

   type(view) function of_real(array) result(made)
      real(c_double), intent(in), target :: array(:)
      made = view(c_null_ptr, size(array, 1, int64), 1, storage_size(array))
      if (size(array, kind=int64) > 0) made%address = c_loc(array(1))
   end function

   type(view) function of_complex(array) result(made)
      complex(c_double_complex), intent(in), target :: array(:)
      made = view(c_null_ptr, size(array, 1, int64), 1, storage_size(array))
      if (size(array, kind=int64) > 0) made%address = c_loc(array(1))
   end function

   type(view) function of_real_columns(array) result(made)
      real(c_double), intent(in), target :: array(:, :)
      made = view(c_null_ptr, size(array, 1, int64), size(array, 2), storage_size(array))
      if (size(array, kind=int64) > 0) made%address = c_loc(array(1, 1))
   end function

   type(view) function of_complex_columns(array) result(made)
      complex(c_double_complex), intent(in), target :: array(:, :)
      made = view(c_null_ptr, size(array, 1, int64), size(array, 2), storage_size(array))
      if (size(array, kind=int64) > 0) made%address = c_loc(array(1, 1))
   end function
end module
