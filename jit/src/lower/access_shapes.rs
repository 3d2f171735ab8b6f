//! Which shapes of addresses suit a wide access.

use lanecl_ir::Type;
use lanecl_opt::analysis::divergence::Shape;

/// Whether lanes this far apart are best read by one wide load that spans them all.
pub fn is_dense(stride: i64, ty: Type) -> bool {
    /// It may span up to this many times the bytes that it is for.
    const SPARSEST: u64 = 4;
    let (stride, lane, bytes) = (stride.unsigned_abs(), u64::from(ty.lane_bytes()), u64::from(ty.bytes()));
    stride.is_multiple_of(lane)
        && stride <= (SPARSEST * lane).max(bytes + lane).min(if lane == 8 { 2 * bytes } else { 128 })
}

/// Whether an access with addresses of this shape becomes a gather or a scatter.
pub fn is_lane_by_lane(shape: Shape, ty: Type, writes: bool) -> bool {
    match shape {
        Shape::Strided(0) => false,
        Shape::Strided(stride) if writes => stride != ty.bytes().into(),
        Shape::Strided(stride) => !is_dense(stride, ty),
        _ => true,
    }
}
