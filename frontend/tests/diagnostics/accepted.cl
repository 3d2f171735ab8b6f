// options: -cl-std=CL3.0
// Constructs that clang takes, each of which must give valid IR. The kernel tests check their values.
typedef unsigned int uint;
typedef float quad __attribute__((ext_vector_type(4)));
typedef struct { int a[3]; union { float f; uint u; }; bool flag; } item;
int printf(constant char *format, ...);
constant char *constant names[] = { "one", "two" };
constant item first = { { 1, 2 }, .u = 3 };
global atomic_int counter = ATOMIC_VAR_INIT(1);
const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

static inline item make(int n) { return n ? (item){ .a[1] = n } : first; }
static void change(item copy, item *original) { copy.a[0]++; *original = copy; }
void none() {}

__kernel_exec(1, float4) void k(global item *items, global float4 *v, local half *h, int n, pipe item in) {
    __attribute__((aligned(64))) local float tile[4][4];
    local reserve_id_t reservation;
    constant int small[] = { 1, 2, 3 };
    const short table[] = { [0 ... 3] = 7, 9 };
    const short *escaped = table;
    char text[8] = "abc";
    float (*row)[4] = tile;
    item x = make(n), y = {};
    quad q = { 1, v->xy, 2 };
    float3 t = vload3(n, (global float *)v);
    event_t event = 0;

    change(x, items + make(1).a[n]);
    x = y = items[n];
    x.flag |= n;
    x.flag++;
    q.wx += q.lo;
    q[n] *= t[n];
    t.hi = q.odd;
    v[n].even = as_float3(q).xy;
    v[1][n] = n[table] + *escaped + small[n] + text[n] + row[n][n];
    *h = *h * 2 + 1;
    *v = isnan(q) ? -q : sqrt(q) * q - 1;
    n = (n ?: 2) + ({ typeof(n) twice = n * 2; if (twice) return; twice; });
    n += __builtin_expect(!n, 0) + __builtin_clz(n) + __builtin_bswap32(n) + __builtin_rotateright32(n, 3);
    n -= &x.a[2] - x.a + (to_private(escaped) != NULL) + (max)(n, 1) + read_pipe(in, &x);
    q.xy = __builtin_shufflevector(q, *v, 0, 7) + __builtin_convertvector((int2)n, float2) + __builtin_sqrtf(n);
    __builtin_memcpy(&x, items, sizeof x);
    n > 0 ? none() : (void)n;
    switch (n) {
        int skipped;
    case 1 ... 9: skipped = 1; __attribute__((fallthrough));
    case 'a': do { if (n && q.x || !h) continue; default: n--; } while (n > 0);
    }
    if (0) { back: n++; } else if (n < 3) goto back;
    printf("%s %v4hlf %f %d %s\n", names[n], q, *h, x.flag, __func__);
}
