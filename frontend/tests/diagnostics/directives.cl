#warning mind the gap                   //~ warning: mind the gap
#error stop here                        //~ error: stop here
#frobnicate                             //~ error: invalid preprocessing directive
#define 1                               //~ error: expected a macro name
#define F(a, a)                         //~ error: duplicate macro parameter
#define G(a) #b                         //~ error: not followed by a macro parameter
#define H(a) ## a                       //~ error: cannot start or end
#define A 1
#define A 1
#define A 2                             //~ warning: 'A' macro redefined
#define PAIR(a, b) a ## b
PAIR(1)                                 //~ error: takes 2 arguments, not 1
PAIR(;, ;)                              //~ error: invalid preprocessing token
#if 1 / 0                               //~ error: division by zero
#elif 1 +                               //~ error: expected a value
#else
#else                                   //~ error: #else after #else
#endif
#endif                                  //~ error: #endif without #if
#include nothing                        //~ error: expected "FILE"
#include "no/such/file.h"               //~ error: 'no/such/file.h' file not found
