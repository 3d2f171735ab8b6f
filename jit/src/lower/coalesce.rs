//! Joining a work-item's accesses to neighbouring addresses, where each would be a gather or a scatter.
//!
//! Four floats of a struct or a row then cost one load for each lane and a transposition, instead of four loads.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::{Location, base_and_offset};
use lanecl_opt::analysis::divergence::{Shape, lanes};
use lanecl_opt::{Facts, loops, ssa};
use rustc_hash::FxHashMap;

use super::access_shapes::is_lane_by_lane;

/// The bytes of the widest joined access.
pub const WIDEST: u32 = 16;
/// How many bases are followed at once.
const MOST_OPEN: usize = 40;
/// Each access is compared with all of a group's members, so a group is closed at this size.
const MOST_MEMBERS: usize = 64;

/// Scalar loads, or stores, from one base, with nothing between them that they may overlap.
struct Group {
    base: Value,
    object: Location,
    ty: Type,
    writes: bool,
    /// Each one's offset, and its place in the order of the block.
    members: Vec<(i64, usize, Value)>,
}

/// What becomes of an access that is joined.
#[derive(Clone, Copy)]
struct Role {
    run: usize,
    element: u16,
    /// The joined access takes its place: it is the first load, or the last store.
    leads: bool,
}

struct Run {
    offset: i64,
    ty: Type,
    members: Vec<Value>,
    loaded: Option<Value>,
}

/// Says whether anything was joined.
pub fn coalesce(kernel: &mut Function, facts: &Facts) -> bool {
    let has_groups = cfg::reverse_post_order(kernel).iter().any(|&block| !groups(kernel, facts, block).is_empty());
    if !has_groups {
        return false;
    }
    let forest = loops::canonicalise_for_divergence(kernel);
    let divergence = lanes::analyse_kernel(kernel, &forest, facts.small_objects);
    let (mut runs, mut roles) = (Vec::new(), FxHashMap::default());
    for mut group in forest.order.iter().flat_map(|&block| groups(kernel, facts, block)) {
        let shape = divergence.shape(group.base);
        if is_lane_by_lane(shape, group.ty, group.writes) {
            group.split_into_runs(shape, &mut runs, &mut roles);
        }
    }
    ssa::expand_insts(kernel, |out, value| {
        let role = roles.get(&value)?;
        Some(match out.function[value].op {
            Op::Load(_) => runs[role.run].load(out, role.element),
            _ if role.leads => runs[role.run].store(out, value),
            _ => value,
        })
    })
}

fn groups(function: &Function, facts: &Facts, block: Block) -> Vec<Group> {
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = Default::default();
    for (position, &value) in function[block].body.iter().enumerate() {
        let inst = &function[value];
        let (ty, writes) = match inst.op {
            Op::Load(access) if !access.volatile => (inst.ty, false),
            Op::Store(access) if !access.volatile => (function.ty(inst.args[1]), true),
            _ if inst.op.is_pure() => continue,
            _ => {
                closed.append(&mut open);
                continue;
            }
        };
        let location = Location::new(function, inst.args[0], ty);
        let overlaps = |group: &mut Group| {
            let meets = |&(.., member): &(i64, usize, Value)| {
                Location::new(function, function[member].args[0], group.ty).may_overlap(&location, facts)
            };
            // A load moves up past this store, so all that its group may yet gain counts too.
            let conflicts = (writes || group.writes)
                && group.object.may_overlap(&location, facts)
                && (!group.writes || group.members.iter().any(meets));
            conflicts || group.members.len() == MOST_MEMBERS
        };
        closed.extend(open.extract_if(.., overlaps));
        let (base, offset) = base_and_offset(function, inst.args[0]);
        match open.iter_mut().find(|group| (group.base, group.ty, group.writes) == (base, ty, writes)) {
            Some(group) => group.members.push((offset, position, value)),
            None if ty.is_vector() || ty.is_ptr() => {}
            None => {
                let object = Location::whole_object(function, base);
                open.push(Group { base, object, ty, writes, members: vec![(offset, position, value)] });
            }
        }
        closed.extend(open.drain(..open.len().saturating_sub(MOST_OPEN)));
    }
    closed.into_iter().chain(open).filter(|group| group.members.len() > 1).collect()
}

impl Group {
    fn split_into_runs(&mut self, shape: Shape, runs: &mut Vec<Run>, roles: &mut FxHashMap<Value, Role>) {
        let size = i64::from(self.ty.bytes());
        self.members.sort_unstable();
        let adjacent = self.members.chunk_by(|a, b| a.0.wrapping_add(size) == b.0);
        for mut rest in adjacent.flat_map(|members| members.chunks(WIDEST as usize / size as usize)) {
            while rest.len() > 1 {
                // A back end moves a power of two in one piece, and so too what leaves no gap between the lanes.
                let fills_stride = shape == Shape::Strided(size * rest.len() as i64);
                let (members, others) = rest.split_at(if fills_stride { rest.len() } else { 1 << rest.len().ilog2() });
                let positions = members.iter().map(|&(_, position, _)| position);
                let leader = if self.writes { positions.max() } else { positions.min() };
                for (element, &(_, position, value)) in (0..).zip(members) {
                    roles.insert(value, Role { run: runs.len(), element, leads: Some(position) == leader });
                }
                let (ty, offset) = (self.ty.with_lanes(members.len() as u16), members[0].0);
                let members = members.iter().map(|&(.., value)| value).collect();
                runs.push(Run { offset, ty, members, loaded: None });
                rest = others;
            }
        }
    }
}

impl Run {
    /// The run as 32-bit words, if its elements are smaller. Shifts take those apart faster than shuffles would.
    fn as_words(&self) -> Option<Type> {
        (self.ty.lane_bytes() < 4 && self.ty.bytes().is_multiple_of(4))
            .then(|| Type::I32.with_lanes(self.ty.bytes() as u16 / 4))
    }

    /// Earlier joining may have replaced the base, so the address comes from a member's own.
    fn address(&self, out: &mut Builder, member: Value) -> Value {
        let (base, _) = base_and_offset(out.function, out.function[member].args[0]);
        out.offset(base, self.offset)
    }

    fn load(&mut self, out: &mut Builder, element: u16) -> Value {
        let (lane, words) = (self.ty.lane(), self.as_words());
        let whole = self.loaded.unwrap_or_else(|| {
            let pointer = self.address(out, self.members[usize::from(element)]);
            out.push(Op::Load(Access::aligned(1)), words.unwrap_or(self.ty), &[pointer])
        });
        self.loaded = Some(whole);
        if words.is_none() {
            return out.extract(whole, element);
        }
        let bit = u32::from(element) * lane.lane_bits();
        let word = out.extract(whole, (bit / 32) as u16);
        let shifted = out.binary_const(Binary::LShr, word, (bit % 32).into());
        let bits = out.cast(Cast::Trunc, shifted, lane.as_int());
        out.cast(Cast::Bitcast, bits, lane)
    }

    fn store(&self, out: &mut Builder, last: Value) -> Value {
        let mut parts: Values = self.members.iter().map(|&store| out.function[store].args[1]).collect();
        if self.as_words().is_some() {
            parts = parts.chunks(4 / self.ty.lane_bytes() as usize).map(|elements| word(out, elements)).collect();
        }
        let args = [self.address(out, last), out.build(&parts)];
        out.push(Op::Store(Access::aligned(1)), Type::VOID, &args)
    }
}

fn word(out: &mut Builder, elements: &[Value]) -> Value {
    let zero = out.constant(Type::I32, 0);
    (0..).zip(elements).fold(zero, |word, (index, &element)| {
        let ty = out.ty(element).as_int();
        let bits = out.cast(Cast::Bitcast, element, ty);
        let wide = out.cast(Cast::ZExt, bits, Type::I32);
        let shifted = out.binary_const(Binary::Shl, wide, index * u64::from(ty.lane_bits()));
        out.binary(Binary::Or, word, shifted)
    })
}
