// Structs and unions as values, and their layout.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

typedef struct { char tag; int a[3]; float2 v; } item;
typedef struct __attribute__((packed)) { char c; long l; item inner; } packed;
typedef struct { int kind; union { uint bits; uchar bytes[4]; struct { ushort low, high; }; }; } variant;

static item make(int n) { return (item){ 'x', { n, n + 1 }, (float2)n }; }
static int consume(item copy) { copy.a[0] += 100; return copy.a[0]; }
static __attribute__((noinline)) item swapped(item from) {
    item to = from;
    to.a[0] = from.a[1];
    to.a[1] = from.a[0];
    return to;
}

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    item x = make(id), y, z;
    CHECK(consume(x) == id + 100 && x.a[0] == id && x.a[2] == 0 && make(5).a[id & 1] == 5 + (id & 1));
    z = y = x;
    x = swapped(x);
    CHECK(x.a[0] == id + 1 && x.a[1] == id && y.a[0] == id && z.v.y == id);
    CHECK((id & 1 ? x : make(-7)).a[1] == (id & 1 ? id : -6));
    x = (item){ .a = { x.a[1], x.a[0] } };
    CHECK(x.a[0] == id && x.a[1] == id + 1 && x.tag == 0);

    packed p[2] = { [1] = { 1, -id, z } };
    p[one].l *= 3;
    CHECK(sizeof p == 66 && p[one].l == -3 * id && p[one].inner.a[1] == id + 1 && p[one - 1].inner.v.x == 0);

    variant u = { .bits = 0x04030201 * one };
    u.bytes[id & 1] = 0;
    CHECK(u.high == 0x0403 && u.low == (id & 1 ? 0x0001 : 0x0200));
}
