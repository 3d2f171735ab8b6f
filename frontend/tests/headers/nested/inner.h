inner
#include "leaf.h"
