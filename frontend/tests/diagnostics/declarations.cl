struct bits { int x : 3; };             //~ error: no bit-fields
struct twice { int x, x; };             //~ error: duplicate member
struct loop { struct loop inner; };     //~ error: incomplete
struct point { int x, y; };
union point other;                      //~ error: another kind of type
typedef int same;
typedef int same;
typedef float same;                     //~ error: redefinition of 'same'
_Static_assert(sizeof(int) == 2, "why"); //~ error: static assertion failed: why

kernel void k(int n, global const int *in) {
    int n;                              //~ error: redefinition of 'n'
    int sized[n];                       //~ error: must be an integer constant
    int negative[-1];                   //~ error: cannot be negative
    flaot x = 1;                        //~ error: unknown type name 'flaot'
    x = sized[0];
    short double wide;                  //~ error: name no type
    const int fixed = 1;
    fixed = 2;                          //~ error: 'fixed', which is const
    *in = 1;                            //~ error: is const
    global int *out = in;               //~ warning: discards qualifiers
    global float *f = out;              //~ warning: incompatible pointer types
    struct point p = { 1, 2, 3 };       //~ warning: more items
    struct point q = { .z = 1 };        //~ error: no member named 'z'
    int a[2] = { [2] = 1 };             //~ error: outside the array
    int b[2] = 1;                       //~ error: needs braces
    int c __attribute__((aligned(3)));  //~ error: power of two
}
