// Corners of C99, and clang's syntax.
//! ranges: 32/16
//! options: -I kernels/language
//! expect: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
#include "check.h"

#ident "corners"

int sum(a, b) char a; float b; { return a + b; }

typedef int step_t(int);
step_t next;
int next(int x) { return x + 1; }

int same_type(long n, __typeof__(n) m) { return sizeof m; }

enum small : uchar;
enum small : uchar { SMALL = 200 };
union word { int i; float f; };
struct [[gnu::packed]] tight { char c; int i; };
typedef unsigned __attribute__((mode(HI))) two_bytes;

constant struct { int count; int2 pairs[][2]; } flexible = {2, {{{1, 2}, {3, 4}}, {{5, 6}}}};
constant struct { int count; char text[]; } flexible_text = {2, "abcd"};
enum { BELOW = -1, ABOVE = 0xFFFFFFFFu };
constant struct { int a[2]; } replaced = {.a = {1, 2}, .a = {3}};
constant int table[4] = {1, 2, 3, 4};
constant long distance = &table[3] - &table[1];
constant bool is_somewhere = table;
constant int *constant backwards[] = {[1] = table, [0] = table + 1, [1] = table + 2};

#pragma pack(push, outer, 1)
#pragma pack(push, 2)
#pragma pack(pop, outer)
struct loose { char c; int i; };
#pragma options align=packed
struct packed_by_option { char c; int i; };
#pragma options align=reset

#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)
int kind(int x) { return 1; }
int kind(float x) { return 2; }
#pragma clang attribute pop

#define FIRST_ODD(a, b) ({ __label__ end; int r = (a); if (r & 1) goto end; r = (b); end: r; })

kernel void test(global uint *out, global const uint *in) {
    BEGIN;
    int \u03b1 = id;
    int wide[] = L"aé" "\x100";
    char text[] = ("abc");
    CHECK(α == id && L'é' == 0xE9 && sizeof wide == 16 && wide[one] == 0xE9 && wide[2] == 256 && sizeof text == 4);
    CHECK(sum(256 * one + 1, 2.5f) == 3 && next(id) == id + 1 && same_type(1, 1) == 8 && kind(1.0f) == 2);
    CHECK(sizeof(enum small) == 1 && sizeof SMALL == 1 && SMALL == 200 && ((union word)id).i == id);
    CHECK(sizeof(struct tight) == 5 && sizeof(struct loose) == 8 && sizeof(struct packed_by_option) == 5);
    CHECK((two_bytes)-one == 65535 && (sizeof(int[]){1, 2}[0]) == 4 && _Generic(short, short: 1, default: 0));
    CHECK(flexible.pairs[one][0].y == 6 && flexible.pairs[one][1].y == 0 && flexible_text.text[4 * one] == 0);
    CHECK(distance == 2 && is_somewhere && *backwards[one] == 3 && *backwards[one - 1] == 2);
    CHECK(FIRST_ODD(id, -1) + FIRST_ODD(id + 1, -1) == (id | 1) - 1);

    int calls = 0, filled[5] = {[1 ... 3] = ++calls + id}, old[] = {[1] 5}, excess = {id, 1};
    struct { int x, y; } point = {y: 4};
    CHECK(calls == 1 && filled[3] == id + 1 && filled[4] == 0 && old[1] == 5 && point.y == 4 && excess == id);

    // A later item replaces all of a part, and a union has one member at a time.
    int rows[3][2] = {[0 ... 2] = {id, 9}, [0] = {1}, {2}};
    union { char c; int i; short s[2]; } other = {.i = -1, .c = one}, same = {.s[0] = 1, .s[1] = one};
    CHECK(rows[0][1] == 0 && rows[1][1] == 0 && rows[2][1] == 9 && replaced.a[one] == 0);
    CHECK(other.i == 1 && same.i == 0x10001 && sizeof ABOVE == 8 && sizeof BELOW == 4);

    [[maybe_unused]] int aligned [[gnu::aligned(64)]];
    __attribute__((opencl_global)) const uint *_Nonnull from = in;
    const __auto_type deduced = from + id;
    __typeof__(in[0]) *p = in + id, copy = *p;
    __typeof_unqual__(in[0]) changed = 0;
    changed += *deduced;
    CHECK((size_t)&aligned % 64 == 0 && __alignof__(aligned) == 64 && copy == in[id] && changed == copy);
    CHECK(_Generic(p, global const uint *: 1, default: 0));

    int hidden;
    __asm__ volatile("" : "=r"(hidden) : "0"(id) : "memory");
    __asm__("nop" : "+r"(hidden));
    CHECK(hidden == id);
    CHECK(sizeof(__UINT16_TYPE__) == 2 && __UINT32_MAX__ + 1 == 0 && __SIZEOF_SIZE_T__ == 8 && __FLT_MAX__ == FLT_MAX);

    // Fused, the product would keep its last bits.
    float a = one + 0x1p-13f, b = one - 0x1p-13f;
    {
#pragma clang fp reassociate(off) contract(off)
        CHECK(a * b - 1 == 0);
    }
}
