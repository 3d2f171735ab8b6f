// Types, layouts and constant expressions, with values from the specification.
#define IS(condition) _Static_assert(condition, #condition)
#define HAS_TYPE(value, type) IS(__builtin_types_compatible_p(typeof(value), type))

HAS_TYPE((char)1 + (uchar)1, int);
HAS_TYPE(1 + 1u, uint);
HAS_TYPE(1u + 1L, long);
HAS_TYPE(1UL + 1.0h, half);
HAS_TYPE(1.0f + 1.0, double);
HAS_TYPE((short)1 << 1L, int);
HAS_TYPE((uchar2)1 + (uchar2)1, uchar2);
HAS_TYPE((half4)1 < (half4)1, short4);
HAS_TYPE(!(double2)1, long2);
HAS_TYPE((float3)1 && 1.0f, int3);
HAS_TYPE((int2)1 ? 1.0f : 2, float2);
HAS_TYPE(((float3)1).hi, float2);
HAS_TYPE('a', int);
HAS_TYPE(sizeof 1, size_t);

IS(-1 > 0u && -1 < 0L && -7 / 2 == -3 && -7 % 2 == -1);
IS((1 << 33) == 2 && (1L << 33) == 0x200000000 && (-8 >> 1) == -4 && ((char)1 << 9) == 512);
IS(((char2)1 << (char2)9).x == 2);
IS((uchar)-1 == 255 && (bool)256 == 1 && (bool)0.5f == 1 && (int)-2.9 == -2);
IS(((int2)true).y == -1 && ((int2)(1, 2) == 2).y == -1 && ((int2)(1, -1) ? 5 : 6).x == 6);
IS(((int4)((int2)(1, 2), 3, 4)).wzyx.lo.y == 3 && ((int8)(0, 1, 2, 3, 4, 5, 6, 7)).odd.s2 == 5);
IS(as_uint(1.0f) == 0x3F800000 && as_uchar4(0x04030201).z == 3 && as_ushort(HALF_MAX) == 0x7BFF);
IS(as_uint(-0.0f) == 0x80000000 && as_uint(M_PI_F) == 0x40490FDB && as_ulong(M_E) == 0x4005BF0A8B145769);
IS(NAN != NAN && !(NAN < 1) && INFINITY > FLT_MAX && 1.0f + FLT_EPSILON / 2 == 1.0f);
IS((float)0x1000001000000001L > 0x1p60f);
IS(vec_step(float3) == 4 && vec_step(1) == 1 && sizeof(char3) == 4 && _Alignof(long16) == 128);
IS(sizeof("abc" "d") == 5 && sizeof((int[]){ 1, 2, [7] = 3 }) == 32 && sizeof(int (*[3])[5]) == 24);

struct padded { char a; float3 v; short b; };
struct __attribute__((packed)) packed { char a; int b; struct padded c; };
struct wide { char a; int b __attribute__((aligned(32))); union { char c[5]; short d; }; int rest[]; };
#pragma pack(push, 2)
struct limited { char a; long b; };
#pragma pack(pop)
struct restored { char a; long b; };
IS(sizeof(struct padded) == 48 && __builtin_offsetof(struct padded, b) == 32);
IS(sizeof(struct packed) == 53 && (size_t)&((struct packed *)0)->c.v == 21);
IS(sizeof(struct wide) == 64 && __builtin_offsetof(struct wide, c[2]) == 38);
IS(sizeof(struct limited) == 10 && sizeof(struct restored) == 16);

enum small { A, B = 5, C, } ;
enum large { D = -1, E = 0x100000000 };
IS(C == 6 && sizeof(enum small) == 4 && sizeof(enum large) == 8);

constant int sizes[] = { 2, 3 };
constant int length = sizes[1] * 2;
IS(length == 6 && _Generic(1.0f, int: 1, float: 2, default: 3) == 2);
