// Each warning, beside code like it that clang takes in silence.
#define NOTHING(x)
#define IS_ODD(x) x & 1 == 1
#define ZERO 0

enum sign { MINUS, PLUS };
void fail(void) __attribute__((noreturn));
__attribute__((deprecated("no"))) void old(void) {}

int falls(int x) { if (x > 0) return 1; if (x < 0) return -1; }     //~ warning: can reach its end
int breaks(int x) { while (1) { if (x) break; return 1; } }         //~ warning: can reach its end
int lacks_default(int x) { switch (x) { case 0: return 1; } }       //~ warning: can reach its end
int leaves_switch(int x) { switch (x) { case 0: break; default: return 1; } } //~ warning: can reach its end
int continues(int x) { do { if (x) continue; return 1; } while (0); } //~ warning: can reach its end
int jumps(int x) { if (x) goto end; return 1; end:; }               //~ warning: can reach its end
int both(int x) { if (x) return 1; else if (x > 1) return 2; else return 3; }
int endless(int x) { for (;;) { switch (x) { case 1: break; } if (ZERO) break; if (x) return 1; } }
int covered(enum sign x) { switch (x) { case MINUS: return 0; case PLUS: return 1; } }
int chosen(void) { switch (ZERO) { case 0: return 1; case 1: break; } }
int once(int x) { do { return x; } while (0); }
int aborts(int x) { if (x) return 1; fail(); }
int impossible(int x) { if (x) return 1; __builtin_unreachable(); }

int *dangles(void) { int a[2]; return a + 1; }                      //~ warning: the address of 'a'
int size(int a[4]) { return sizeof a + sizeof a[0]; }               //~ warning: is a pointer
int old_style(a) int a; { return a; }                               //~ warning: without a prototype

kernel void formats(global int *p, long l, float4 v) {
    printf("%d %d\n", *p);                                          //~ warning: no argument is left for '%d'
    printf("100%\n");                                               //~ warning: is no valid conversion
    printf("%d", 2.5f);                                             //~ warning: '%d' does not suit
    printf("%f", *p);                                               //~ warning: '%f' does not suit
    printf("%5u", l);                                               //~ warning: '%5u' does not suit
    printf("%s", p);                                                //~ warning: '%s' does not suit
    printf("%v2hlf", v);                                            //~ warning: '%v2hlf' does not suit
    printf("%*d", l, 1);                                            //~ warning: '%*d' does not suit
    printf("%%d", 1);                                               //~ warning: does not use this argument
    printf("%-+08.3v4hlf %hhx %c %lu %zu %p %.*s %lf", v, *p, 'a', l, sizeof l, p, 2, "abc", v.x);
}

kernel void values(global int *p, global float *q, int x) {
    int a[2] = {0};
    *p = x / ZERO;                                                  //~ warning: division by zero
    *p = a[2];                                                      //~ warning: index 2 is outside
    *p = INT_MAX + 1;                                               //~ warning: 2147483648 overflows 'int'
    char c = 300, all = 255, d = -128;                              //~ warning: converting 300
    int i = 2.5f, whole = 2.0f, scaled = 5 * 0.5f;                  //~ warning: converting 2.5
    *p = (ZERO ? x / ZERO : 0) + (ZERO && a[5]) + sizeof a[9] + (&a[2] - a) + (UINT_MAX + 1);
    if (ZERO) *p = a[7];
    *p = 'ab';                                                      //~ warning: more than one character
    *q = 1e50f;                                                     //~ warning: too large for 'float'
    *p = p == q;                                                    //~ warning: this mixes
    *p = (int)p;                                                    //~ warning: too small for a pointer
    int b[2] = {[1] = 1, [0] = 2, 3};                               //~ warning: replaces an earlier one
    *p = (uchar)x == 300;                                           //~ warning: never equals 300
    *p = ((char)x == -1) + ((uchar)x < 256) + (!x == !*p);
    *p = (x ? p : q) != 0;                                          //~ warning: this mixes
    old();                                                          //~ warning: 'old' is deprecated

    if (x = *p) x++;                                                //~ warning: is an assignment
    if ((x = *p)) x++;
    if (x);                                                         //~ warning: empty body
    if (x) NOTHING(x);
    *p = x & 1 == 1;                                                //~ warning: '==' is applied before '&'
    *p = 1 << x + 1;                                                //~ warning: '+' is applied before '<<'
    *p = (x > 0 & x < 9) + (x & (1 == 1)) + (IS_ODD(x));
    x == 1;                                                         //~ warning: comparison is not used
    x + 1;                                                          //~ warning: operation is not used
    x = ({ x + 1; });
}

#pragma STDC FENV_ROUND FE_UPWARD                                   //~ warning: the pragma is ignored
#pragma clang fp contract(off) eval_method(double)                  //~ warning: 'eval_method(double)' is not supported
[[packed]] void unknown(void);                                      //~ warning: unknown attribute 'packed'
#ifdef ZERO
#endif ZERO                                                         //~ warning: extra tokens
