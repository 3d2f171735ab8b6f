// Work-item functions become arithmetic, and what the launch fixes becomes a constant.
// config: lanes=8
#define KERNEL kernel void test(global uint *out, global const uint *in)

//! ranges: 64/16
// after: optimise
// has: store 4 v*, 0x10:i32
KERNEL { out[get_global_id(0)] = get_local_size(0) * get_local_size(1) + get_global_offset(0) + get_group_id(3); }

// Every lane holds a work-item.
//! ranges: 64
// after: lower
// lacks: global_id
// lacks: branch
// lacks: i64 = add
KERNEL { out[get_global_id(0)] = get_global_id(0) + 1; }

// The last vector's spare lanes return at once.
//! ranges: 37
// after: vectorise
// has: masked_store
KERNEL { out[get_global_id(0)] = 1; }

// No vector straddles two work-groups, so the group's id is uniform.
//! ranges: 64/16
KERNEL {
    uint x = in[get_group_id(0)]; // remark: scalar load
    x += in[get_local_id(0)]; // remark: vector load: *adjacent
    out[get_global_id(0)] = x;
}

// A launch that can be stopped tests its flag in each loop.
// config: stoppable
// after: lower
// has: L1*volatile_load
KERNEL { for (int k = in[0] & 7; k >= 0; k--) out[get_global_id(0)] += k; }
