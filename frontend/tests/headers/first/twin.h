first
#include_next <twin.h>
