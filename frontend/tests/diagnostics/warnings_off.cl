// options: -w -Werror -cl-single-precision-constant
#warning nobody sees this
_Static_assert(sizeof(1.0) == 4 && sizeof(M_PI) == 4 && sizeof(DBL_MAX) == 8, "");
