// options: -Werror -Wno-multichar -Wno-error=literal-range
#define N 1
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wmacro-redefined"
#pragma GCC diagnostic ignored "-Wreturn-type"
#pragma clang diagnostic ignored "-Wsomething-else"
#define N 2
int quiet(void) {}
#pragma clang diagnostic warning "-Weverything"
int warned(void) {}                     //~ warning: [-Wreturn-type]
#pragma clang diagnostic pop
#define N 3                             //~ error: redefined
int refused(void) {}                    //~ error: can reach its end
constant float f = 'ab' + 1e50f;        //~ warning: too large
#pragma message "only a message"        //~ warning: only a message
#pragma GCC error "an error"            //~ error: an error
#pragma clang diagnostic ignored "-Weverything"
