// options: -cl-std=CL2.0
kernel void k(global int *out) {
    int table[4] = {0}, count = 1;
    int (^sound)(int) = ^(int x) { return x + count; };
    int (^unset)(int);                  //~ error: needs an initializer
    void (^array)(void) = ^{
        out[0] = table[1];              //~ error: cannot capture an array
    };
    void (^change)(void) = ^{
        count = 2;                      //~ error: const
    };
    float (^other)(int) = sound;        //~ error: is not allowed
    out[1] = sound(1, 2);               //~ error: argument
}
