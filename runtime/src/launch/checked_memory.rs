//! What a checked launch is told of its memory.

use std::sync::Arc;

use lanecl_check::Sharing;

use crate::allocation::Storage;
use crate::check::{Finding, HostMemory, Region, Uses, Written};
use crate::{Context, KernelArg, Memory, Shape};

/// What an argument of a launch points to.
pub(crate) enum Pointee {
    /// A buffer or an image.
    Object(Arc<Memory>),
    /// Shared memory, or any other of the host's.
    Address(usize),
    Nothing,
}

impl Pointee {
    fn region(&self, context: &Context) -> Option<Region> {
        match self {
            Self::Object(memory) => Some(memory.region()),
            Self::Address(address) => region_at(context, *address),
            Self::Nothing => None,
        }
    }
}

/// The shared allocation, or the buffer with a device address, that holds an address.
fn region_at(context: &Context, address: usize) -> Option<Region> {
    let shared = context.shared.lock().region(address);
    shared.or_else(|| context.addressed_buffer(address).map(|buffer| reached(&buffer)))
}

/// The region of an object that a launch may write to, though it is not an argument.
fn reached(memory: &Memory) -> Region {
    memory.expect_writes();
    memory.region()
}

/// What is known of a launch before it runs.
pub(super) fn uses(
    context: &Context,
    kernel: &str,
    parameters: &[KernelArg],
    arguments: &[Pointee],
    sharing: &Sharing,
) -> Uses {
    let mut uses = Uses { kernel: kernel.into(), ..Uses::named(format!("kernel '{kernel}'")) };
    for ((argument, parameter), &writes) in arguments.iter().zip(parameters).zip(&sharing.writes) {
        let addresses = argument.region(context).map(|region| region.start..region.start + region.bytes);
        uses.objects.extend(addresses.clone().map(|addresses| (parameter.name.clone(), addresses)));
        let is_unbounded = addresses.is_none() && matches!(argument, Pointee::Address(_));
        uses.may_write.extend(addresses.or(is_unbounded.then_some(0..usize::MAX)).filter(|_| writes));
    }
    uses.may_write.extend(sharing.writes_elsewhere.then_some(0..usize::MAX));
    uses
}

/// The memory of a launch that has started.
pub(crate) struct LaunchMemory {
    arguments: Vec<Option<Region>>,
    /// For a launch that a kernel enqueued: the buffers that the host gave that one, with their parameters' names.
    inherited: Vec<(String, Region)>,
    /// Those of its shared memory.
    _shadows: Vec<Storage>,
    wants_footprint: bool,
    context: Arc<Context>,
    on_fault: Box<dyn Fn(&Finding) + Send + Sync>,
}

impl LaunchMemory {
    /// The caller keeps the objects alive for as long as the launch runs.
    pub(crate) fn now(
        context: &Arc<Context>,
        pointees: &[Pointee],
        sharing: &Sharing,
        on_fault: impl Fn(&Finding) + Send + Sync + 'static,
    ) -> Self {
        for pointee in pointees {
            if let Pointee::Object(memory) = pointee {
                memory.review_shadow();
            }
        }
        let mut arguments: Vec<Option<Region>> = pointees.iter().map(|pointee| pointee.region(context)).collect();
        let mut shadows = Vec::new();
        for index in (0..pointees.len()).filter(|&index| matches!(pointees[index], Pointee::Address(_))) {
            let Some(own @ Region { start, shadow: 0, .. }) = arguments[index] else { continue };
            let Some((shadow, written)) = context.shared.lock().shadow(start, sharing.sees_order) else { continue };
            let same = arguments.iter_mut().flatten().filter(|region| **region == own);
            same.for_each(|region| *region = Region { shadow: shadow.start() as usize, written, ..own });
            shadows.push(shadow);
        }
        // With nothing unset to carry, all that is set stays so, and no shadow need be touched.
        if !sharing.stores_padding && arguments.iter().flatten().all(|region| region.written == Written::All) {
            arguments.iter_mut().flatten().for_each(|region| region.shadow = 0);
        } else {
            for (pointee, _) in pointees.iter().zip(&sharing.writes).filter(|(_, writes)| **writes) {
                if let Pointee::Object(memory) = pointee {
                    memory.expect_writes();
                }
            }
        }
        let wants_footprint = context.history.as_ref().is_some_and(|history| history.may_race());
        let (context, on_fault) = (context.clone(), Box::new(on_fault));
        Self { arguments, inherited: Vec::new(), _shadows: shadows, wants_footprint, context, on_fault }
    }

    pub(crate) fn inheriting(self, objects: &[(String, Arc<Memory>)]) -> Self {
        let buffers = objects.iter().filter(|(_, memory)| matches!(memory.shape(), Shape::Buffer));
        Self { inherited: buffers.map(|(name, memory)| (name.clone(), reached(memory))).collect(), ..self }
    }

    /// Of a buffer and its sub-buffer, a pointer may have come from either. It may also be just past an end.
    fn inherited_at(&self, address: usize) -> Option<&(String, Region)> {
        let reaching = self.inherited.iter().filter(|(_, region)| address.wrapping_sub(region.start) <= region.bytes);
        reaching.max_by_key(|(_, region)| (address - region.start < region.bytes, region.bytes))
    }
}

impl HostMemory for LaunchMemory {
    fn argument(&self, index: usize) -> Option<Region> {
        *self.arguments.get(index)?
    }

    fn find(&self, address: usize) -> Option<Region> {
        self.inherited_at(address).map(|&(_, region)| region).or_else(|| region_at(&self.context, address))
    }

    fn name(&self, address: usize) -> Option<String> {
        self.inherited_at(address).map(|(name, _)| name.clone())
    }

    fn wants_footprint(&self) -> bool {
        self.wants_footprint
    }

    fn notice(&self, finding: &Finding) {
        (self.on_fault)(finding);
    }
}
