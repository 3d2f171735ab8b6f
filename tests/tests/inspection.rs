//! Remarks, listings, and the tuning of hot kernels.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use lanecl_runtime::*;

const ITEMS: usize = 50_001;

struct Fixture {
    queue: Queue,
    kernel: Kernel,
    out: Arc<Memory>,
}

impl Fixture {
    fn new(source: &str, config: Config) -> Self {
        let context = Context::new();
        let program = Program::from_source(context.clone(), source.as_bytes());
        program.build_with("", config).unwrap();
        let (kernel, out) =
            (Kernel::new(&program, "test").unwrap(), Memory::zeroed(context.clone(), 64 * ITEMS).unwrap());
        kernel.set_argument(0, Argument::Memory(&out)).unwrap();
        Self { queue: Queue::new(context, Device::root(), QueueMode::default()), kernel, out }
    }

    /// Launches, and gives the listings of one kind that this made.
    fn launch(&self, items: usize, listing: Listing) -> Vec<String> {
        let texts = Rc::new(RefCell::new(Vec::new()));
        let collected = texts.clone();
        let grid = Grid { offset: None, global: &[items], local: None };
        let command = observe_stages(
            move |stage| collected.borrow_mut().extend((stage.listing == listing).then(|| stage.text())),
            // SAFETY: these kernels stay within sixteen words for each work-item.
            || unsafe { self.kernel.launch(&self.queue, grid) },
        );
        self.queue.enqueue(command.unwrap(), &[]).unwrap().wait().unwrap();
        texts.take()
    }

    fn words(&self) -> &[u32] {
        // SAFETY: no launch is running, and the buffer has this many words.
        unsafe { std::slice::from_raw_parts(self.out.start().cast(), ITEMS) }
    }
}

#[test]
fn remarks_name_each_line() {
    let source = "kernel void test(global uint *x) {
        uint i = get_global_id(0);
        uint a = x[i];
        uint b = x[2 * i + 100];
        uint c = x[a % 7];
        uint d = x[16 * i];
        if (a > x[0])
            x[i + 5000] = b + c + d;
    }";
    let remarks = Fixture::new(source, Config { lanes: Some(8), ..Config::default() }).launch(64, Listing::Remarks);
    let expected = [
        (3, "vector load: the lanes' addresses are adjacent"),
        (4, "vector load and a shuffle: the lanes are 8 bytes apart"),
        (5, "gather: the lanes' addresses are not known"),
        (6, "gather: the lanes are 64 bytes apart"),
        (7, "scalar load"),
        (7, "masked branch"),
        (8, "vector store"),
    ];
    assert!(remarks[0].starts_with("remark: kernel 'test': 8 lanes\n"), "{}", remarks[0]);
    for (line, text) in expected {
        let says = |remark: &str| remark.contains(&format!(":{line}:")) && remark.contains(text);
        assert!(remarks[0].lines().any(says), "line {line} lacks '{text}':\n{}", remarks[0]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn machine_code_is_disassembled() {
    for backend in Backend::available() {
        let source = "kernel void test(global float *x) { x[get_global_id(0)] = sqrt(x[get_global_id(0)]); }";
        let code = Fixture::new(source, Config { backend, ..Config::default() }).launch(64, Listing::MachineCode);
        assert!(code[0].contains("sqrtps") && code[0].contains("ret"), "{}", code[0]);
    }
}

/// Each unit must run exactly once while two variants of different widths share a launch.
#[test]
fn candidates_share_launches_without_changing_results() {
    let source = "kernel void test(global uint *x) {
        for (int i = get_global_id(0); i < 50001; i += get_global_size(0)) x[i] += i % 3 ? i : 1;
    }";
    let fixture = Fixture::new(source, Config { threads: 2, ..Config::default() });
    let (mut plans, mut launches) = (Vec::new(), 0u32);
    while plans.len() < 5 {
        let remarks = fixture.launch(4096, Listing::Remarks);
        plans.extend(remarks.iter().map(|text| text.lines().next().unwrap().to_owned()));
        launches += 1;
        assert!(launches < 1_000_000, "it tried only {plans:?}");
    }
    assert!(plans.iter().any(|plan| plan.contains("unmasked copies")), "{plans:?}");
    let expected = (0..ITEMS as u32).map(|i| if i % 3 == 0 { 1 } else { i }.wrapping_mul(launches));
    assert!(fixture.words().iter().copied().eq(expected));
}
