kernel void k(float4 f, int4 i, uint4 u, float2 two, float3 three, char4 c, double d) {
    f.xyzq;                             //~ error: is no swizzle
    f.xg;                               //~ error: is no swizzle
    two.z;                              //~ error: names a component that it lacks
    three.s3;                           //~ error: names a component that it lacks
    f.xxyyz;                            //~ error: a length that no vector has
    f.xx = two;                         //~ error: repeats a component
    &f.x;                               //~ error: address of a vector's component
    f.x.x;                              //~ error: is no struct, union or vector
    f = i;                              //~ error: use convert_float4
    i = (int4)u;                        //~ error: use convert_int4
    i + u;                              //~ error: invalid operands to '+'
    i * 0.5f;                           //~ error: greater rank
    f * d;                              //~ error: greater rank
    f = f * 0.5;                        //~ warning: greater rank
    1 << i;                             //~ error: invalid operands to '<<'
    (float4)(two, 1);                   //~ error: has 4 components, but 3 are given
    (float4)(i.xy, two);                //~ error: cannot be a part of
    c ? f : f;                          //~ error: invalid operands to '?:'
    if (i) {}                           //~ error: must be a scalar
    as_int2(f);                         //~ error: same size
}
