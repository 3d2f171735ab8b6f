kernel int result() { return 0; }                         //~ error: must return 'void'
static kernel void hidden() {}                            //~ error: cannot be static
kernel void main() {}                                     //~ error: cannot be called 'main'
kernel void flag(bool b) {}                               //~ error: cannot take 'bool'
kernel void size(size_t n) {}                             //~ warning: take 'size_t'
kernel void event(event_t e) {}                           //~ error: cannot take 'event_t'
kernel void twice(global int *global *p) {}               //~ error: pointer to a pointer
kernel void access(read_only int x) {}                    //~ error: only images and pipes
kernel void images(image2d_t *p) {}                       //~ error: no pointer to
__attribute__((reqd_work_group_size(1, 1, 1))) void f() {} //~ error: only a kernel
kernel __attribute__((reqd_work_group_size(0, 1, 1))) void g() {} //~ error: positive integer
kernel __attribute__((made_up(1))) void h(image2d_t a, sampler_t s) { //~ warning: unknown attribute
    image2d_t b;                                          //~ error: only be a function's parameter
    s = 0;                                                //~ error: cannot assign to 'sampler_t'
}
