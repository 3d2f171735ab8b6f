// Cheap branches become selections.
// given: promote simplify
// run: if_convert

// lacks: branch
// has: select
int f(int x, int y) { if (x > 0) y = y * x; else y = y ^ 5; return y; }

// lacks: branch
// 2 times: select
int f(int x, int y) { if (x > 0) { if (y > 7) y *= x; } return y; }

// Two divisions by constants are within the budget.
// lacks: branch
int f(int x, int y) { if (x > 0) y = y / 3 + x / 5; return y; }

// Three are not.
// unchanged
int f(int x, int y) { if (x > 0) y = y / 3 / 5 / 7; return y; }

// unchanged
int f(int x, int y) { if (x > 0) y = y / x; return y; }

// The load might fault.
// unchanged
int f(global int *a, int y) { if (y > 0) y = *a; return y; }
