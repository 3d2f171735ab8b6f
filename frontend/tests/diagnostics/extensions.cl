int undeclared(a, b) int a; { return a; }       //~ error: 'b' is not declared //~ warning: without a prototype
void misspelt(flaot);                           //~ error: unknown type name 'flaot'
enum narrow : uchar { WIDE = 256 };             //~ error: cannot hold 256
typedef int step_t(int);
step_t *pointer;                                //~ error: no pointers to functions
struct tail { int n, rest[]; };
union word { int i; };

kernel void k(global int *p, global short *s, float f) {
    __auto_type nothing;                        //~ error: has an initializer
    *p = sizeof(__auto_type);                   //~ error: has an initializer
    struct tail t = {1, {2}};                   //~ error: only a static object
    *p = ((union word)f).i;                     //~ error: is not allowed
    { __label__ inner; inner:; }
    goto inner;                                 //~ error: never defined
    __asm__("rdtsc");                           //~ error: with instructions
    __builtin_add_overflow(f, 1, p);            //~ error: takes an integer here, not 'float'
    __sync_fetch_and_add(s, 1);                 //~ error: 32 or 64 bits
    *p = __builtin_abs(1, 2);                   //~ error: takes 1 argument, not 2
    *p = __builtin_strlen((global char *)p);    //~ error: only on constant strings
}
