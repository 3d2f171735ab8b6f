//! Modules of SPIR-V, run for their values, refused for their faults, and damaged.

mod assembler;
mod modes;
mod objects;

use assembler::assemble;
use lanecl_builtins::Builtins;
use lanecl_frontend::spirv::{SpecializeError, Spirv};
use lanecl_runtime::*;
use lanecl_tests::Random;

const CONTROL: &str = include_str!("control.spvasm");
const NUMBERS: &str = include_str!("numbers.spvasm");
const GROUPS: &str = include_str!("groups.spvasm");

/// Runs one work-group, with one lane and with several, optimised and not.
#[track_caller]
fn check(module: &[u8], items: usize, expected: &[i32]) {
    let context = Context::new();
    let queue = Queue::new(context.clone(), Device::root(), QueueMode::default());
    for (optimise, lanes) in [(true, None), (false, Some(1)), (false, Some(8))] {
        let program = Program::from_il(context.clone(), module).unwrap();
        program.build_with("", Config { optimise, lanes, ..Config::default() }).unwrap();
        let (kernel, out) =
            (Kernel::new(&program, "test").unwrap(), Memory::zeroed(context.clone(), 4 * expected.len()).unwrap());
        kernel.set_argument(0, Argument::Memory(&out)).unwrap();
        let grid = Grid { offset: None, global: &[items], local: Some(&[items]) };
        // SAFETY: each module writes only the words that are expected of it.
        queue.enqueue(unsafe { kernel.launch(&queue, grid) }.unwrap(), &[]).unwrap().wait().unwrap();
        // SAFETY: the launch has ended, and the buffer has this many words.
        assert_eq!(unsafe { std::slice::from_raw_parts(out.start().cast::<i32>(), expected.len()) }, expected);
    }
}

#[test]
fn control_flow_and_aggregates() {
    check(&assemble(CONTROL), 5, &[204, 102, 104, 202, 204]);
}

#[test]
fn numbers_and_constants() {
    check(&assemble(NUMBERS), 1, &[225 % 32, -2, 2, 301, 255, 3, -7, 20]);
}

#[test]
fn groups_and_built_in_variables() {
    check(&assemble(GROUPS), 6, &[1, 2, 4, 7, 11, 16]);
}

#[test]
fn either_byte_order_is_read() {
    let mut bytes = assemble(CONTROL);
    bytes.chunks_mut(4).for_each(<[u8]>::reverse);
    check(&bytes, 2, &[204, 102]);
}

#[test]
fn a_specialization_reaches_what_is_computed_from_it() {
    let mut module = Spirv::parse(&assemble(NUMBERS)).unwrap();
    assert_eq!(module.specialize(8, &[0; 4]), Err(SpecializeError::UnknownId));
    assert_eq!(module.specialize(7, &[0; 8]), Err(SpecializeError::WrongSize));
    module.specialize(7, &500i32.to_le_bytes()).unwrap();
    check(&module.to_bytes(), 1, &[1, -2, 2, 301, 255, 3, -7, 1000]);
}

#[test]
fn a_fault_is_named() {
    for (right, wrong, message) in [
        ("OpCapability Groups", "OpCapability NamedBarrier", "lacks the capability NamedBarrier"),
        ("OpCapability Groups", "OpExtension \"SPV_made_up\"", "lacks the extension SPV_made_up"),
        ("Physical64", "Physical32", "must be Physical64"),
        ("%count %c1", "%count %nothing", "has no value here"),
        ("%count %c1", "%count %long_32", "invalid IR"),
        ("%count %c1", "%count", "an operand is missing"),
        ("%c2 %zeros 1", "%c2 %zeros 2", "past the end"),
        ("%copy %c1", "%copy %before", "not a constant"),
        ("OpBranch %done", "OpBranch %spoil_entry", "not a label of its function"),
        ("OpBranch %done", "OpNop", "has no end"),
        ("OpIAdd %int %sum", "OpMatrixTimesVector %int %sum", "OpMatrixTimesVector at word"),
    ] {
        assert!(CONTROL.contains(right));
        let module = Spirv::parse(&assemble(&CONTROL.replace(right, wrong))).unwrap();
        let error = module.translate(&Builtins, true).unwrap_err().to_string();
        assert!(error.contains(message), "{wrong}: {error}");
    }
}

#[test]
fn a_damaged_module_never_panics() {
    let rounds = std::env::var("LANECL_DAMAGE_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut random = Random(5);
    for whole in [CONTROL, NUMBERS, GROUPS].map(assemble) {
        let mut refused = 0;
        for _ in 0..rounds {
            let mut bytes = whole.clone();
            for _ in 0..=random.below(2) {
                let (at, other) = (4 * random.below(bytes.len() / 4), 4 * random.below(bytes.len() / 4));
                match random.below(4) {
                    0 => bytes[at + random.below(4)] = random.bits() as u8,
                    1 => bytes[at] = bytes[at].wrapping_add(1),
                    _ => bytes.copy_within(other..other + 2, at),
                }
            }
            refused += u32::from(Spirv::parse(&bytes).and_then(|module| module.translate(&Builtins, false)).is_err());
        }
        assert!(refused > rounds / 2);
    }
}
