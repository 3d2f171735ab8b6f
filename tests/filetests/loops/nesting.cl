// Loops that are nested more than 24 deep are merged.
// run: limit_nesting
#define X1 while (*a)
#define X4 X1 X1 X1 X1
#define X24 X4 X4 X4 X4 X4 X4

// unchanged
void f(volatile global int *a) { X24 *a = 0; }

// has: L24 *store
// lacks: L25
void f(volatile global int *a) { X24 X4 *a = 0; }
