// Calls are replaced by their callees' code.

// run: inline clean
// has: return v0
// lacks: load
struct pair { int a, b; };
int second(private struct pair *p) { return p->b; }
int f(int x) { struct pair p = {0, x}, q = p; return second(&q); }

// Each return goes to the one block after the call.
// run: inline clean
// has: return 0x1e:i32
int pick(int x) { if (x) return 10; return 20; }
int f(void) { return pick(1) + pick(0); }

// run: inline
// unchanged
__attribute__((noinline)) int one(void) { return 1; }
int f(void) { return one(); }

// The library inlines only tiny callees.
// run: optimise_library
// 1 times: call
// has: add*0x9:i32
int tiny(int x) { return x + 9; }
#define MIX x = (x ^ x >> 3) * x;
int large(int x) { MIX MIX MIX MIX MIX MIX MIX MIX MIX return x; }
int f(int x) { return large(tiny(x)); }
