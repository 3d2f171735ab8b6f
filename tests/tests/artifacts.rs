//! The compiler is a function: it makes code for any target, and what it gives can be stored and run elsewhere.

use std::path::Path;
use std::process::Command;

use lanecl_abi::{Arg, HostCall, NdRange};
use lanecl_builtins::Builtins;
use lanecl_frontend::{Options, Unit};
use lanecl_ir::Module;
use lanecl_jit::{Artifact, Choose, Error, Feature, Isa, Summary, Symbol, Target};
use lanecl_runtime::{Backend, Barriers, Compiled, Config, Launch};

/// It needs each kind of symbol: a variable, a function that is not inlined, and for its barrier the host.
const SOURCE: &str = "
    constant float squares[5] = {0, 1, 4, 9, 16};
    __attribute__((noinline)) float blend(float x, uint i) { return floor(x * 0.5f + squares[i % 5]); }
    kernel void test(global float *x) {
        local float shared[16];
        size_t i = get_global_id(0), lane = get_local_id(0);
        shared[lane] = blend(x[i], i);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[i] = shared[15 - lane];
    }";
const ITEMS: usize = 64;
const RANGE: NdRange = NdRange { dimensions: 1, offset: [0; 3], global: [ITEMS as u64, 1, 1], local: [16, 1, 1] };
/// Tells a second run of this program where the stored artifacts are.
const FOLDER: &str = "ARTIFACTS_FOLDER";

fn module() -> Module {
    let options = Options::parse("").unwrap();
    let outcome = lanecl_frontend::compile(&Unit::new(SOURCE.as_bytes(), &options), &Builtins);
    let mut module = outcome.output.expect(&outcome.log);
    lanecl_builtins::link(&mut module);
    module
}

fn config(backend: Backend) -> Config {
    Config { backend, barriers: Some(Barriers::Fibers), lanes: Some(8), ..Config::default() }
}

fn buffer(x: &mut [f32]) -> [Arg<'static>; 1] {
    [Arg::Buffer { address: x.as_mut_ptr().expose_provenance(), bytes: size_of_val(x) }]
}

/// Compiles for the key that a launch over [`RANGE`] has.
fn compile(target: Target) -> Result<(Summary, Artifact), Error> {
    let (module, config) = (module(), config(Backend::best()));
    let program = Compiled::new(module.clone(), config)?;
    let launch = Launch::new(&program, 0, &RANGE, &buffer(&mut [0.0; ITEMS])).unwrap();
    let kernel = lanecl_jit::prepare(&module, &program.kernels()[0], &config.options(), &target, &|_, _| {});
    let plan = kernel.summary.plan(launch.keys().next().unwrap().clone(), Choose::ByCost);
    let artifact = lanecl_jit::compile(&module, &kernel, &plan, &target, &|_, _| {})?;
    Ok((kernel.summary, artifact))
}

/// Runs stored code in a program that has compiled nothing, and checks its results.
fn run(backend: Backend, (summary, artifact): (Summary, Artifact)) {
    let program = Compiled::new(module(), config(backend)).unwrap();
    let mut x: Vec<f32> = (0..ITEMS).map(|i| 3.0 * i as f32).collect();
    let args = buffer(&mut x);
    assert!(Launch::without_compiling(&program, 0, &RANGE, &args).unwrap().is_none());
    // SAFETY: both were made from the same source and options.
    unsafe { program.add_stored(0, summary, artifact) }.unwrap();
    let launch = Launch::without_compiling(&program, 0, &RANGE, &args).unwrap().expect("the stored code has this key");
    // SAFETY: each work-item touches its own element of `x`.
    unsafe { launch.run_here() }.unwrap();
    let expected: Vec<f32> = (0..ITEMS).map(|i| i ^ 15).map(|i| (3 * i / 2 + (i % 5).pow(2)) as f32).collect();
    assert_eq!(x, expected);
}

fn backends() -> impl Iterator<Item = Backend> {
    Backend::available()
}

fn symbols(artifact: &Artifact) -> Vec<Symbol> {
    artifact.code.relocations.iter().map(|relocation| relocation.symbol).collect()
}

#[test]
fn stored_artifacts_run_in_another_process() {
    let file = |folder: &Path, backend: Backend| folder.join(format!("{backend:?}"));
    if let Some(folder) = std::env::var_os(FOLDER) {
        for backend in backends() {
            let bytes = std::fs::read(file(folder.as_ref(), backend)).unwrap();
            run(backend, postcard::from_bytes(&bytes).unwrap());
            // All this process's addresses are different, so none can be in the bytes.
            assert_eq!(postcard::to_allocvec(&compile(backend.target().unwrap()).unwrap()).unwrap(), bytes);
            println!("ran {backend:?}");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for backend in backends() {
        let stored = compile(backend.target().unwrap()).unwrap();
        let symbols = symbols(&stored.1);
        assert!(symbols.contains(&Symbol::Host(HostCall::Barrier)), "{symbols:?}");
        assert!(symbols.iter().any(|symbol| matches!(symbol, Symbol::Variable(_))), "{symbols:?}");
        assert_eq!(stored.1.code.functions.len(), 2);
        std::fs::write(file(folder.path(), backend), postcard::to_allocvec(&stored).unwrap()).unwrap();
    }
    let mut second = Command::new(std::env::current_exe().unwrap());
    second.args(["--exact", "stored_artifacts_run_in_another_process", "--nocapture"]).env(FOLDER, folder.path());
    let output = second.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && backends().all(|backend| said.contains(&format!("ran {backend:?}"))),
        "{output:?}"
    );
}

#[test]
fn a_target_needs_its_features() {
    assert_eq!(Target::new(Isa::Avx2, Feature::Avx | Feature::Avx2), None);
}

#[cfg(target_arch = "x86_64")]
mod other_targets {
    use iced_x86::{Decoder, DecoderOptions, Mnemonic};
    use lanecl_abi::FloatCall;

    use super::*;

    /// The instructions of the function that is not inlined, up to its return. Constants may follow that.
    fn blend_mnemonics(artifact: &Artifact) -> Vec<String> {
        let code = &artifact.code.bytes[artifact.code.functions[1].range.clone()];
        let mnemonics = Decoder::new(64, code, DecoderOptions::NONE).into_iter().map(|inst| inst.mnemonic());
        mnemonics.take_while(|&mnemonic| mnemonic != Mnemonic::Ret).map(|mnemonic| format!("{mnemonic:?}")).collect()
    }

    /// Any x86-64 CPU can run this code, so its results are checked too.
    #[test]
    fn code_for_an_older_cpu_uses_only_what_that_has() {
        let ssse3 = Feature::Sse3 | Feature::Ssse3;
        for (features, rounds) in [(ssse3, false), (ssse3 | Feature::Sse41 | Feature::Sse42 | Feature::Popcnt, true)] {
            let stored = compile(Target::new(Isa::Sse, features).unwrap()).unwrap();
            let used = blend_mnemonics(&stored.1);
            let has = |name: &str| used.iter().any(|mnemonic| mnemonic == name);
            assert!(has("Mulps") && has("Addps") && !used.iter().any(|name| name.starts_with('V')), "{used:?}");
            let calls_floor = symbols(&stored.1).contains(&Symbol::Host(HostCall::Float(FloatCall::Floorf)));
            assert_eq!((has("Roundps"), calls_floor), (rounds, !rounds));
            run(Backend::Cranelift, stored);
        }
    }

    #[test]
    fn code_for_a_newer_cpu_is_made_and_is_not_loaded() {
        use Feature::*;
        // No x86-64 CPU has the last of these, so the host has not.
        let features = Avx | Avx2 | Fma | F16c | Bmi1 | Bmi2 | Lzcnt | Popcnt | Avx512f | Lse;
        let (summary, artifact) = compile(Target::new(Isa::Avx2, features).unwrap()).unwrap();
        let used = blend_mnemonics(&artifact);
        assert!(used.iter().any(|name| name.starts_with("Vfmadd")), "{used:?}");
        let program = Compiled::new(module(), config(Backend::best())).unwrap();
        // SAFETY: both were made from the same source and options.
        assert!(matches!(unsafe { program.add_stored(0, summary, artifact) }, Err(Error::Build(_))));
    }

    /// Every pass runs, and only Cranelift's own back end for it is left out of the library.
    #[test]
    fn another_architecture_is_refused_by_name() {
        let refusal = compile(Target::new(Isa::Neon, Feature::Lse.into()).unwrap()).unwrap_err();
        assert!(refusal.to_string().contains("no back end for aarch64"), "{refusal}");
    }
}
