//! OpenCL C. A unit passes through these in order:
//!
//! 1. [`preprocessor`] gives all its tokens.
//! 2. [`parser`] follows the grammar and keeps the scopes. It has [`check`] build each expression, so what comes out
//!    is a typed [`ast`].
//! 3. [`lower`] turns the functions that are needed into IR.

mod ast;
mod check;
mod diagnostics;
mod lexer;
mod literal;
mod lower;
mod parser;
mod preprocessor;
mod source;
mod token;
mod types;

use self::diagnostics::Diagnostics;
use self::preprocessor::{Blame, Tokens};
use self::source::Sources;
use self::token::Names;
use crate::{Library, LibraryUnit, Options, Outcome, Standard, Unit};

/// Compiles a unit. Built-ins that it calls are imports of the module, for the library to define.
pub fn compile(unit: &Unit<'_>, library: &dyn Library) -> Outcome<lanecl_ir::Module> {
    run(unit, |cx, tokens| Some(translate(cx, tokens, Dialect::new(unit), library)?.module))
}

/// Compiles a unit of the built-in library, as OpenCL C 3.0 with the library's extensions. It may call what `library`
/// lists, which is how one unit uses the exports of those before it.
pub fn compile_library(unit: &Unit<'_>, library: &dyn Library) -> Outcome<LibraryUnit> {
    let options = Options { standard: Standard::Cl30, ..unit.options.clone() };
    let needed = ["cl_khr_fp16", "cl_khr_fp64", GENERIC_SPACE, GLOBAL_VARIABLES, PIPES, READ_WRITE_IMAGES];
    let features = [unit.features, &needed].concat();
    let unit = Unit { options: &options, features: &features, whole_program: false, ..*unit };
    run(&unit, |cx, tokens| translate(cx, tokens, Dialect { is_library: true, ..Dialect::new(&unit) }, library))
}

/// Gives text that needs no header and no macro. [`compile`] takes it, with the same options, in place of the source.
pub fn preprocess(unit: &Unit<'_>) -> Outcome<Vec<u8>> {
    run(unit, |cx, tokens| Some(preprocessor::print(cx, &tokens).into_bytes()))
}

/// What all stages share.
struct Context {
    sources: Sources,
    names: Names,
    log: Diagnostics,
    read_files: bool,
}

const GENERIC_SPACE: &str = "__opencl_c_generic_address_space";
const GLOBAL_VARIABLES: &str = "__opencl_c_program_scope_global_variables";
const PIPES: &str = "__opencl_c_pipes";
const READ_WRITE_IMAGES: &str = "__opencl_c_read_write_images";

/// The rules that follow from a unit's version, options and device.
#[derive(Clone, Copy)]
struct Dialect {
    standard: Standard,
    is_library: bool,
    whole_program: bool,
    keeps_lines: bool,
    fp16: bool,
    fp64: bool,
    single_precision_constant: bool,
    generic_space: bool,
    global_variables: bool,
    pipes: bool,
    read_write_images: bool,
}

impl Dialect {
    fn new(unit: &Unit<'_>) -> Self {
        let standard = unit.options.standard;
        // OpenCL C 2.0 brought these, and 3.0 made them optional.
        let has = |feature| standard == Standard::Cl20 || (standard > Standard::Cl20 && unit.has(feature));
        Self {
            standard,
            is_library: false,
            whole_program: unit.whole_program,
            keeps_lines: unit.keeps_lines,
            fp16: unit.has("cl_khr_fp16"),
            fp64: unit.has("cl_khr_fp64"),
            single_precision_constant: unit.options.single_precision_constant,
            generic_space: has(GENERIC_SPACE),
            global_variables: has(GLOBAL_VARIABLES),
            pipes: has(PIPES),
            read_write_images: has(READ_WRITE_IMAGES),
        }
    }
}

/// Preprocesses a unit and hands its tokens to `finish`.
fn run<T>(unit: &Unit<'_>, finish: impl Fn(&mut Context, Tokens) -> Option<T>) -> Outcome<T> {
    let attempt = |blame| {
        let log = Diagnostics::new(unit.options);
        let mut cx = Context { sources: Sources::default(), names: Names::new(), log, read_files: false };
        let main_file = cx.sources.add(unit.name, unit.source)?;
        let tokens = preprocessor::run(&mut cx, unit, main_file, blame);
        let was_parsed = !cx.log.stopped();
        let output = if was_parsed { finish(&mut cx, tokens) } else { None };
        Some((output.filter(|_| !cx.log.has_errors()), was_parsed, cx))
    };
    let Some((output, was_parsed, cx)) = attempt(Blame::Call) else {
        let log = format!("error: the source is too large: the limit is {} MiB\n", source::MAX_BYTES >> 20);
        return Outcome { output: None, log, read_files: false };
    };
    // A token has room for one position. To show where in a macro an error is, a build that failed runs again with
    // the other, so that builds that succeed pay nothing.
    let again = (was_parsed && output.is_none()).then(|| attempt(Blame::Definition)).flatten();
    let in_macros = again.as_ref().map(|(.., again)| (&again.log, &again.sources));
    Outcome { output, log: cx.log.render(&cx.sources, in_macros), read_files: cx.read_files }
}

fn translate(cx: &mut Context, tokens: Tokens, dialect: Dialect, library: &dyn Library) -> Option<LibraryUnit> {
    let program = parser::parse(cx, tokens, dialect, library);
    (!cx.log.has_errors()).then(|| lower::lower(cx, &program, dialect))
}
