// options: -cl-std=CL2.0
int counter = 1;
global int *global address = &counter;
int copy = counter;                     //~ error: must be constant
local int shared;                       //~ error: global or constant address space

int get(int *p) {
    static int calls;
    int own;
    static int *last = &own;            //~ error: must be constant
    generic int nowhere;                //~ error: no variable is in the generic address space
    return *p + calls++;
}

kernel void k(global int *g, local int *l, constant int *c, global atomic_int *a, write_only pipe int out, pipe int in) {
    int *p = *g ? (int *)g : l;
    *g = get(g) + get(l) + (p == g);
    get(c);                             //~ error: changes the address space
    g = p;                              //~ error: changes the address space
    g = (global int *)p;
    l = to_global(p);                   //~ error: changes the address space
    to_local(c);                        //~ error: takes a generic pointer
    *g = *a;                            //~ error: only be read by an atomic function
    *a = 1;                             //~ error: only be written by an atomic function
    read_pipe(in, g);
    read_pipe(out, g);                  //~ error: no matching function
    read_pipe(in, (global float *)g);   //~ error: its type of packet
}
