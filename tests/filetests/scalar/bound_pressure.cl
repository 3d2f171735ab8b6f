// Where far more values are live than there are registers, some are spilled.
// given: promote simplify
// run: bound_pressure
#define X4(F, n) F(n##0) F(n##1) F(n##2) F(n##3)
#define X16(F, n) X4(F, n##0) X4(F, n##1) X4(F, n##2) X4(F, n##3)
#define X64(F, n) X16(F, n##0) X16(F, n##1) X16(F, n##2) X16(F, n##3)
#define X256(F, n) X64(F, n##0) X64(F, n##1) X64(F, n##2) X64(F, n##3)
#define READ(name) int name = *in;
#define WRITE(name) *out = name;
#define STEP(name) name *= n;

// has: store 4 var
// has: load 4 var
void f(volatile global int *in, volatile global int *out) {
    X256(READ, a) X256(READ, b) X256(READ, c) X256(READ, d)
    X256(WRITE, a) X256(WRITE, b) X256(WRITE, c) X256(WRITE, d)
}

// unchanged
void f(volatile global int *in, volatile global int *out) { X256(READ, a) X256(WRITE, a) X256(READ, b) X256(WRITE, b) }

// A block with too many parameters gets them through memory.
// has: L1*load 4 var
// lacks: L1  b*(v
void f(volatile global int *in, volatile global int *out, int n) {
    X256(READ, a) X4(READ, b)
    while (*in) { X256(STEP, a) X4(STEP, b) }
    X256(WRITE, a) X4(WRITE, b)
}
