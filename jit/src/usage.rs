//! What a kernel uses, itself or through its callees.

use lanecl_ir::*;
use lanecl_opt::analysis;

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub barriers: bool,
    pub sub_groups: bool,
    /// It asks for a local id or size, or a work-group's id or their number.
    pub group_geometry: bool,
    /// It asks for an id in some dimension but the first.
    pub outer_ids: bool,
    pub prints: bool,
    /// It uses device queues, their events or blocks.
    pub enqueues: bool,
    /// It has an atomic or volatile read, so it may be waiting for another work-item.
    pub polls: bool,
    /// It makes pointers from integers or memory, or the reverse, so objects of any size may be in play.
    pub foreign_pointers: bool,
    /// The globals that it names, in order of their ids.
    pub globals: Vec<GlobalId>,
}

/// Whether an instruction reads something that another work-item may be changing.
pub fn polls(op: &Op) -> bool {
    match op {
        Op::Atomic(op) => *op != Atomic::Store,
        Op::Load(access) | Op::Copy(access) => access.volatile,
        _ => false,
    }
}

impl Usage {
    pub fn of<'a>(functions: impl IntoIterator<Item = &'a Function>) -> Self {
        let mut usage = Self::default();
        for function in functions {
            for block in cfg::reverse_post_order(function) {
                function[block].body.iter().for_each(|&value| usage.note(function, &function[value]));
                usage.globals.extend(analysis::uses(function, block).filter_map(|value| match function[value].op {
                    Op::GlobalAddr(id) => Some(id),
                    _ => None,
                }));
            }
        }
        usage.globals.sort_unstable();
        usage.globals.dedup();
        usage
    }

    fn note(&mut self, function: &Function, inst: &Inst) {
        use Geometry::*;
        self.polls |= polls(&inst.op);
        self.outer_ids |=
            matches!(inst.op, Op::Geometry(GlobalId | LocalId)) && function.as_const(inst.args[0]) != Some(0);
        match inst.op {
            Op::Barrier => self.barriers = true,
            Op::Query(Query::SubGroupId | Query::SubGroupLocalId) | Op::SubGroup(_) | Op::Scan(..) => {
                self.sub_groups = true
            }
            Op::Geometry(LocalId | GroupId | LocalSize | EnqueuedLocalSize) => self.group_geometry = true,
            Op::Printf => self.prints = true,
            Op::Service(service) => self.enqueues |= service != Service::Clock,
            Op::Cast(Cast::IntToPtr | Cast::PtrToInt) => self.foreign_pointers = true,
            Op::Load(_) => self.foreign_pointers |= matches!(inst.ty.space(), Some(Space::Global | Space::Generic)),
            _ => {}
        }
    }
}
