// Pointer arithmetic, arrays of arrays, and pointers to pointers.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

struct node { int value; struct node *next; };

static void advance(int **cursor, int by) { *cursor += by; }
static int corner(int rows[][3], int row) { return rows[row][2]; }

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    int grid[4][3];
    for (int *p = grid[0], n = 0; p != &grid[3][3]; ) *p++ = n++ + id;
    int (*row)[3] = grid + (id & 3), *p = &grid[2][1];
    CHECK((*row)[1] == (id & 3) * 3 + 1 + id && corner(grid, one) == 5 + id && (-one)[p] == 6 + id);
    CHECK(row - grid == (id & 3) && grid[0] - p == -7 && p > *grid && *(p - (uint)one) == 6 + id);
    advance(&p, id & 1 ? 2 : -2);
    CHECK(*p == id + (id & 1 ? 9 : 5) && *(uchar *)p == (uchar)*p && (int *)((uintptr_t)p + 4) == p + 1);

    struct node nodes[3] = { { 1, nodes + 2 }, { 20, 0 }, { 300, id & 1 ? &nodes[1] : 0 } };
    int total = 0;
    for (struct node *node = nodes; node; node = node->next) total += node->value;
    CHECK(total == (id & 1 ? 321 : 301));

    char aligned[3] __attribute__((aligned(64)));
    CHECK((size_t)aligned % 64 == 0);
}
