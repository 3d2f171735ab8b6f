// Members of a private struct keep their strides across a call.
//! ranges: 64
// config: lanes=8
// after: vectorise
typedef struct { global uint *to; global const uint *from; int me; } View;
#define CALLED __attribute__((noinline))
#define KERNEL(code) kernel void test(global uint *out, global const uint *in) { View view = {out, in, get_global_id(0)}; code; }

// lacks: gather
// lacks: scatter
// 2 times: call
CALLED uint get(View *v, int n) { return v->from[v->me + n]; }
CALLED void put(View *v) { v->to[v->me] = get(v, 3); }
KERNEL(put(&view))

// The callee changes the struct through another pointer.
// has: gather
CALLED void put(View *v, int *me) { ++*me; v->to[v->me - 1] = v->from[v->me]; }
KERNEL(put(&view, &view.me))

// One caller's pointer may not be read.
// has: gather
CALLED void put(View *v, uint is_there) { if (is_there) v->to[v->me] = v->from[v->me]; }
KERNEL(put(&view, 1); put(0, in[0] == in[1]))
