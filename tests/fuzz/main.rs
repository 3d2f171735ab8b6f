//! libFuzzer targets for all that parses a host's bytes. `run` builds and starts one.
//!
//! Any input may be refused. None may panic, hang or exhaust memory, and what is accepted must be valid IR.

#![no_main]

use std::sync::LazyLock;

use lanecl_builtins::Builtins;
use lanecl_frontend::spirv::Spirv;
use lanecl_frontend::{Header, Options, Unit};
use lanecl_runtime::{Context, Program, checksum};

/// What the runtime gives a build.
const STACK: usize = 64 << 20;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("LANECL_FUZZ").as_deref() {
    Ok("preprocessor") => preprocessor,
    Ok("front-end") => front_end,
    Ok("spirv") => spirv,
    Ok("binary") => binary,
    Ok("options") => options,
    other => panic!("no such target: {other:?}"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    thread_local! {
        static LARGE: std::cell::RefCell<corosensei::stack::DefaultStack> = corosensei::stack::DefaultStack::new(STACK).unwrap().into();
    }
    LARGE.with_borrow_mut(|stack| corosensei::on_stack(stack, || TARGET(bytes)));
});

/// The length chooses the language, and the source can include itself.
fn with_unit(source: &[u8], body: impl FnOnce(&Unit)) {
    static FEATURES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let extensions = lanecl_builtins::EXTENSIONS.iter().map(|extension| extension.name);
        extensions.chain(lanecl_builtins::FEATURES.iter().copied()).collect()
    });
    let options = Options::parse(["-cl-std=CL3.0", "-cl-std=CL3.0", "-cl-std=CL2.0", ""][source.len() % 4]).unwrap();
    let headers = &[
        Header { name: "self.h", source },
        Header { name: "check.h", source: include_bytes!("../kernels/language/check.h") },
    ];
    body(&Unit { headers, features: &FEATURES, whole_program: false, ..Unit::new(source, &options) });
}

fn preprocessor(bytes: &[u8]) {
    with_unit(bytes, |unit| drop(lanecl_frontend::preprocess(unit)));
}

fn front_end(bytes: &[u8]) {
    with_unit(bytes, |unit| {
        let outcome = lanecl_frontend::compile(unit, &Builtins);
        match outcome.output {
            Some(module) => lanecl_ir::verify(&module).unwrap(),
            None => assert!(outcome.log.contains("error: ")),
        }
    });
}

fn spirv(bytes: &[u8]) {
    let Ok(mut module) = Spirv::parse(bytes) else { return };
    let _ = module.specialize(1, &[7; 4]);
    if let Ok(module) = module.translate(&Builtins, false) {
        lanecl_ir::verify(&module).unwrap();
    }
}

/// The checksum is mended, or nothing past it would be tried.
fn binary(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    if let Some((header, body)) = bytes.split_at_mut_checked(20) {
        header[12..].copy_from_slice(&checksum(body).to_le_bytes());
    }
    let Ok(program) = Program::from_binary(Context::new(), &bytes) else { return };
    if let Err(error) = program.build("").and_then(|()| program.binary()) {
        assert!(!error.message().contains("internal compiler error"), "{error}");
    }
}

fn options(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let _ = Options::parse_link(&text);
    if let Ok(options) = Options::parse(&text) {
        lanecl_frontend::compile(&Unit::new(b"kernel void k(global int *x) { *x = A + B(1); }", &options), &Builtins);
    }
}
