// Designators, elided braces, strings and tables.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

struct pair { short key; int values[2]; };
constant struct pair pairs[] = { 1, 2, 3, { 4 }, [3].values[1] = 5, 6, { 7, 8 } };
constant char *constant words[] = { "zero", "o" "ne", &"xtwo"[1] };
constant int *constant second = &pairs[0].values[0] + 1;
constant float4 vectors[] = { (float4)(1, 2, 3, 4).wzyx * 2, { 5, 6, 7, 8 } };

static int sum(const int *values, int count) { return count ? values[0] + values[count - 1] : 0; }

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    CHECK(sizeof pairs == 5 * sizeof *pairs && pairs[one - 1].values[1] == 3 && pairs[one].values[0] == 0);
    CHECK(pairs[3 * one].values[1] == 5 && pairs[4 * one].key == 6 && pairs[4 * one].values[1] == 8);
    CHECK(words[id % 3][0] == "zot"[id % 3] && words[one][3] == 0 && *second == 3);
    CHECK(vectors[id & 1].y == 6 && vectors[id & 1].w == (id & 1 ? 8 : 2));

    // Each iteration starts from the initial values.
    for (int i = 0; i < 2 * one; i++) {
        int grid[2][3] = { { id }, 4, 5 };
        char text[6] = "ab";
        uchar large[80] = { [0 ... 69] = 9, 3 };
        CHECK(grid[0][0] == id && grid[0][1 + i] == 0 && grid[one][1] == 5 && grid[one][2] == 0);
        CHECK(text[one] == 'b' && text[5] == 0 && large[id] == 9 && large[70] == 3 && large[79 * one] == 0);
        grid[0][2] = grid[one][2] = text[5 * one] = large[id] = 1;
    }

    const int squares[] = { 0, 1, 4, 9 };
    const int *chosen = id & 1 ? squares : (int[]){ id, 0, 0, 2 };
    CHECK(squares[id & 3] == (id & 3) * (id & 3) && sum(squares, 3 * one) == 4);
    CHECK(sum(chosen, 4) == (id & 1 ? 9 : id + 2));
}
