constant int table[2] = { 1, 2 };
constant int unset;                     //~ error: needs an initializer
global int counter;                     //~ error: before OpenCL C 2.0
const int plain = 1;                    //~ error: must be in the constant address space
global local int *both;                 //~ error: two address spaces

void helper(int *p) {
    local int shared;                   //~ error: outermost scope of a kernel
}
void by_value(global int x);            //~ error: a parameter is in the private address space

kernel void k(global int *g, local int *l, constant int *c) {
    local int set = 1;                  //~ error: cannot have an initializer
    global int own;                     //~ error: variable
    { local int inner; }                //~ error: outermost scope of a kernel
    table[0] = 1;                       //~ error: cannot write to the constant address space
    (*c)++;                             //~ error: cannot write to the constant address space
    g = l;                              //~ error: changes the address space
    g = (global int *)l;                //~ error: changes the address space
    helper(g);                          //~ error: changes the address space
    *g = g == l;                        //~ error: their address spaces differ
    *g = *(*g ? g : l);                 //~ error: their address spaces differ
    atomic_add(c, 1);                   //~ error: no matching function
    to_global(g);                       //~ error: undeclared function 'to_global'
    g = NULL, l = 0, c = (void *)0;
    int generic = atomic_add(l, 1), pipe = 0;
}

kernel void private_pointer(int *p) {}  //~ error: must point to the global, local or constant
