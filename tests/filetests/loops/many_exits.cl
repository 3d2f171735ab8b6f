// In a loop with many exits, a value gets a parameter only at those where it is live.
// given: promote simplify canonicalise
// run: close_loops
#define LEAVE(n) if (*a == n) return n;

// 1 times: L0  b*(v*:i32)
int f(volatile global int *a) {
    for (;;) {
        int x = *a;
        LEAVE(1) LEAVE(2) LEAVE(3) LEAVE(4) LEAVE(5) LEAVE(6) LEAVE(7) LEAVE(8)
        if (x < 0) return x;
    }
}
