//! options: -cl-std=CL2.0
//! ranges: 1
//! outputs: 5
//! expect: 21 12 41 3 8

typedef int (^unary)(int);
unary twice = ^(int x) { return 2 * x; };
struct pair { int a, b; };

kernel void test(global int *out) {
    int by = 7;
    unary scale = ^int(int x) { return by * x; };
    by = 0;
    out[0] = scale(3);
    out[1] = twice(6);
    struct pair pair = {1, 2};
    out[2] = ^(int x) { return ^{ return scale(x) + twice(pair.a + pair.b); }(); }(5);
    int counter = 0, *shared = &counter;
    for (int i = 0; i < 3; i++) ^{ ++*shared; }();
    out[3] = counter;
    out[4] = ^struct pair(void) { return (struct pair){pair.b, 8}; }().b;
}
