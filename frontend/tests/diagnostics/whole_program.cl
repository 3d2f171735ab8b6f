int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int odd(int n) { return n != 0 && even(n - 1); } //~ error: makes 'even' recursive
int itself(int n) { return itself(n); }          //~ error: makes 'itself' recursive
int missing(void);
extern constant int absent;
size_t get_global_id(uint dimension);

kernel void k(global int *p) {
    *p = even(*p) + itself(get_global_id(0));
    *p = missing();                              //~ error: 'missing' is never defined
    *p = absent;                                 //~ error: 'absent' is never defined
}
