int __attribute__((overloadable)) pick(long x);
int __attribute__((overloadable)) pick(float x);
int two(int a, int b);
float two(int a, int b);                //~ error: conflicting types
int many(int count, ...);               //~ error: no variadic functions
int (*pointer)(int);                    //~ error: no pointers to functions
void nothing(void) { return 1; }        //~ error: cannot return a value
int something(void) { return; }         //~ error: must return 'int'
void nothing(void) {}                   //~ error: redefinition of 'nothing'

kernel void k(global float *p, int i, uint u, write_only image2d_t image) {
    pick(i);                            //~ error: ambiguous: it could be pick(long) or pick(float)
    max(i, u);                          //~ error: call to 'max(int, uint)' is ambiguous
    sqrt(p);                            //~ error: no matching function for call to 'sqrt(global float *)'
    get_image_width(image);             //~ error: no matching function
    two(1);                             //~ error: takes 2 arguments, not 1
    unknown(1);                         //~ error: undeclared function 'unknown'
    i(1);                               //~ error: no function
    i = nothing();                      //~ error: assigning to 'int' from 'void'
    i = two;                            //~ error: no pointers to functions
    printf(p);                          //~ error: format
    __lanecl_sqrt(*p);                  //~ error: undeclared function
}
