#include "limits.h"

typedef struct { char tag; double weight; short ids[COUNT][2]; } padded_t;
struct nested { bool flag; padded_t inner[2]; half2 pair; union { float real; uint bits; } either; global int *next; };
struct __attribute__((packed)) tight { char first; int4 vector; padded_t whole; short last; };
typedef struct __attribute__((aligned(64))) { int type, self; struct { char x; }; float rest[]; } wide;
