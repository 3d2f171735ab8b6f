// Generic pointers whose space is known only at run time, and program-scope variables.
//! ranges: 32/16
//! options: -I kernels/language -cl-std=CL3.0
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

global int table[32] = { 5, 6 };
global int *global entry = &table[1];

static int space(int *p) { return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL); }
static __attribute__((noinline)) int exchange(int *p, int value) { int old = *p; *p = value; return old; }
static int *slot(int index) { static int slots[32]; return slots + index; }

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    local int shared[32];
    int own = 3, item = get_local_id(0);
    const int fixed[] = { 1, 2 };
    shared[item] = 2;
    *slot(id) = 1;
    int *choices[] = { slot(id), shared + item, &own };
    int *p = choices[id % 3];
    CHECK(space(p) == 1 << id % 3 && space(NULL) == 0);
    CHECK(exchange(p, 9) == id % 3 + 1 && *slot(id) + shared[item] + own == 15 - (id % 3 + 1));
    CHECK(*entry == 6 && entry == table + one && table[2 + id % 30] == 0);
    CHECK(to_private(&fixed[id & 1]) && *to_private(&fixed[id & 1]) == 1 + (id & 1));
}
