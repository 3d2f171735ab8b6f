outer
#include "nested/inner.h"
