//! From a kernel and its present arguments to the task that runs them.

use std::sync::Arc;

use lanecl_abi::{Arg, NdRange};
use smallvec::SmallVec;

use super::checked_memory::Pointee;
use super::children::{Lineage, Spawner};
use super::kernel::Value;
use super::supervised::Supervised;
use super::{Grid, Kernel, KernelTask, Launch, cost_ns};
use crate::execute::Output;
use crate::program::{Compiled, Constructors};
use crate::stack::run_compiler;
use crate::{Code, Command, Memory, Queue, Result, Shape, check};

type Objects = SmallVec<[Arc<Memory>; 4]>;

/// A launch that is ready to be enqueued.
#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub(crate) enum Readied {
    /// It keeps nothing from one execution to the next, so it may run any number of times, also at once.
    Stateless(KernelTask),
    Once(Command),
}

impl Readied {
    pub(crate) fn into_command(self) -> Command {
        match self {
            Self::Stateless(task) => task.into_command(),
            Self::Once(command) => command,
        }
    }
}

impl Kernel {
    /// A command for `queue` that runs the kernel with its present arguments. This compiles, if the launch is of a
    /// new kind.
    ///
    /// # Safety
    /// The kernel must stay within its memory objects, and within what its pointers may reach while the command runs.
    pub unsafe fn launch(&self, queue: &Queue, grid: Grid) -> Result<Command> {
        // SAFETY: the caller's promise.
        unsafe { self.ready(queue, grid, None, false) }.map(Readied::into_command)
    }

    /// `lineage` is for a launch that a kernel has enqueued, and `is_tiled` for one that is fused with others.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    #[inline]
    pub(crate) unsafe fn ready(
        &self,
        queue: &Queue,
        grid: Grid,
        lineage: Option<Arc<Lineage>>,
        is_tiled: bool,
    ) -> Result<Readied> {
        // Declared first, so that a destructor callback which these references held back runs with no lock held.
        let mut objects = Objects::new();
        let spawner = self.facts().enqueues.then(|| Box::new(Spawner::new(self, queue, lineage.clone())));
        let values = self.values.lock();
        let Some(range) = self.range(queue, grid, &values)? else { return Ok(Readied::Once(Command::nothing())) };
        self.check_memory(&values)?;
        let args = self.args(&values, &mut objects)?;
        // SAFETY: the caller vouches for the program's kernels.
        let constructors = if lineage.is_none() { unsafe { self.run_initializers(queue) }? } else { None };

        let (picos_per_item, items) =
            (self.executable.notes[self.index].picos_per_item.clone(), range.global.iter().product());
        let profiled = self.executable.profiled.as_ref();
        let counting = profiled.and_then(|profiled| profiled.for_launch(&self.executable.code, self.index));
        let mut code = counting.unwrap_or(&self.executable.code);
        // Shared memory may be freed under a buffer.
        if code.may_be_proved() && !objects.iter().any(|memory| memory.is_over_shared_memory()) {
            code = code.for_launch(self.index, &range, &args, cost_ns(items, &picos_per_item))?;
        }
        let launch = self.find_code(code, &range, &args, is_tiled)?;
        let summary = profiled.map(|profiled| {
            let (kernel, width) = (self.facts().name.clone(), counting.map(|_| launch.strategy().lanes));
            Box::new(check::Launch {
                program: profiled.program,
                kernel,
                global: range.global,
                local: range.local,
                width,
            })
        });
        let output = Output::of(self.facts());
        let (_objects, _constructors) = (objects, constructors);
        let task =
            KernelTask { launch, items, picos_per_item, output, summary, spawner, lineage, _objects, _constructors };

        let is_checked = self.executable.is_checked || counting.is_some();
        if is_checked || self.needs_supervision() {
            let checked = is_checked.then(|| values.iter().map(pointee).collect());
            return Supervised::command(task, code, self.index, checked, &self.context).map(Readied::Once);
        }
        let has_state = self.facts().prints || self.facts().enqueues;
        Ok(if has_state { Readied::Once(task.into_command()) } else { Readied::Stateless(task) })
    }

    /// For a kernel with no checks, no memory objects and no output, and a range that is valid and not empty.
    pub(super) fn plain_launch(&self, queue: &Queue, grid: Grid) -> Result<Launch> {
        let values = self.values.lock();
        let range = self.range(queue, grid, &values)?.expect("the range is not empty");
        self.find_code(&self.executable.code, &range, &self.args(&values, &mut Objects::new())?, false)
    }

    pub(super) fn needs_supervision(&self) -> bool {
        let emulation = &self.context.settings().emulation;
        emulation.shuffle.is_some() || emulation.time_limit.is_some()
    }

    /// Also adds the memory objects among them to `objects`.
    #[inline]
    pub(super) fn args<'a>(&self, values: &'a [Value], objects: &mut Objects) -> Result<SmallVec<[Arg<'a>; 8]>> {
        let mut args = SmallVec::new();
        for (index, value) in values.iter().enumerate() {
            args.push(match value {
                Value::Unset => continue,
                Value::Bytes(bytes) => Arg::Bytes(bytes),
                Value::Plain(arg) => *arg,
                Value::Object(memory, arg) => {
                    let released = || self.blame(index, Code::InvalidKernelArgs, "its memory object has been released");
                    objects.push(memory.upgrade().ok_or_else(released)?);
                    *arg
                }
            });
        }
        Ok(args)
    }

    /// # Safety
    /// As for [`Self::launch`], for the program's initializers and finalizers.
    #[inline]
    unsafe fn run_initializers(&self, queue: &Queue) -> Result<Option<Arc<Constructors>>> {
        let Some(constructors) = &self.executable.constructors else { return Ok(None) };
        let one_item = Grid { offset: None, global: &[1], local: None };
        // SAFETY: the caller's promise.
        let launch_sibling = |index: usize, queue: &Queue| unsafe { self.sibling(index).launch(queue, one_item) };
        constructors.before_launch(&self.facts().info, self.index, queue, &launch_sibling)
    }

    #[inline]
    fn find_code(&self, code: &Compiled, range: &NdRange, args: &[Arg], is_tiled: bool) -> Result<Launch> {
        if !is_tiled && let Some(launch) = Launch::without_compiling(code, self.index, range, args)? {
            return Ok(launch);
        }
        run_compiler(|| Launch::compiling(code, self.index, range, args, is_tiled))
            .inspect_err(|error| _ = check::report_failed_launch(&self.facts().name, error))
    }
}

fn pointee(value: &Value) -> Pointee {
    match value {
        Value::Object(memory, _) => {
            let object = memory.upgrade().filter(|memory| !matches!(memory.shape(), Shape::Pipe(_)));
            object.map_or(Pointee::Nothing, Pointee::Object)
        }
        Value::Plain(Arg::Pointer(address)) => Pointee::Address(*address),
        _ => Pointee::Nothing,
    }
}
