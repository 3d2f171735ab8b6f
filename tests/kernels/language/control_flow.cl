// Switches that fall through and enter loops, jumps, and operators that skip an operand.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

static int classify(long n) {
    int seen = 0;
    switch (n) {
    case -1: seen += 1;
    default: seen += 10;
    case 0x100000000: seen += 100; break;
    case 2 ... 4: return 7;
    case 5: for (;;) { seen++; break; }
    }
    return seen;
}

static int count_by_fours(int count) {
    int done = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { done++;
    case 3:      done++;
    case 2:      done++;
    case 1:      done++;
            } while (--rounds > 0);
    }
    return done;
}

static int bump(int *counter, int result) { ++*counter; return result; }

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    constant int classes[] = { 111, 110, 110, 7, 7, 7, 1, 110 };
    CHECK(classify(id % 8 - 1) == classes[id % 8] && classify((long)one << 32) == 100);
    CHECK(count_by_fours(id + 1) == id + 1);

    int steps = 0, n = id;
    if (id & 1) goto odd;
    while (n > 0) {
        n--, steps++;
    odd:
        n--, steps++;
    }
    CHECK(steps == id);

    int found = -1;
    for (int i = 0; i < 9; i++) {
        switch (i) { case 0: continue; }
        for (int j = 0; j < 9; j++) if (i * 8 + j == id + 8) { found = i; goto done; }
    }
done:
    CHECK(found == (id ? (id + 7) / 8 : 1));

    int calls = 0;
    int any = bump(&calls, id & 1) || bump(&calls, id & 2) && bump(&calls, 9);
    CHECK(any == ((id & 3) != 0) && calls == (id & 1 ? 1 : id & 2 ? 3 : 2));
    calls = 0;
    id & 1 ? bump(&calls, 0) : (bump(&calls, 0), bump(&calls, 0));
    CHECK(calls == 2 - (id & 1));
    int cells[3] = { 0 }, at = 0;
    cells[at++] += 5;
    at += bump(&at, 10);
    CHECK(cells[0] == 5 && at == 12);
}
