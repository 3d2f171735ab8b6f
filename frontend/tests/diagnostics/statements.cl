kernel void k(int n, float f) {
    break;                              //~ error: not inside a loop
    switch (n) {
    case 1:
        continue;                       //~ error: not inside a loop
    case 2 - 1:                         //~ error: duplicate case value 1
    default:
    default:                            //~ error: two 'default'
        ;
    case n:                             //~ error: integer constant
        ;
    }
    case 3: ;                           //~ error: not inside a switch
    switch (f) {}                       //~ error: needs an integer
    goto nowhere;                       //~ error: never defined
again:
again: ;                                //~ error: redefinition of the label
    goto inside;                        //~ error: inside a statement expression
    n = ({ inside: 1; });
    for (int i = 0; i < m; i++) { n++; } //~ error: undeclared identifier 'm'
    if (n +) n++; else n--;             //~ error: expected an expression
    n = 08;                             //~ error: invalid digits
    n = 1 @ 2;                          //~ error: expected ';', but found '@'
    1 = n;                              //~ error: no lvalue
    f % 2;                              //~ error: invalid operands to '%'
    n = 2                               //~ error: expected ';'
}
