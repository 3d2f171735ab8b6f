//! OpenCL C. A unit passes through these in order:
//!
//! 1. [`preprocessor`] gives all its tokens.
//! 2. [`parser`] follows the grammar and keeps the scopes. It has [`check`] build each expression, so what comes out
//!    is a typed [`ast`].
//! 3. [`lower`] turns the functions that are needed into IR.

mod ast;
mod check;
mod diagnostics;
mod index;
mod interface;
mod lexer;
mod literal;
mod lower;
mod parser;
mod preprocessor;
mod source;
mod token;
mod types;
mod warning;

use lanecl_ir::{Room, has_room};

use self::diagnostics::{Diagnostics, Failed, Result};
use self::index::Index;
use self::preprocessor::{Blame, Tokens};
use self::source::{Pos, Sources};
use self::token::Names;
use crate::outline::Outline;
use crate::{Library, LibraryUnit, Options, Outcome, Preprocessed, Rules, Standard, Unit};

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

/// Gives the form of a unit that a program binary holds.
pub fn preprocess(unit: &Unit<'_>) -> Outcome<Preprocessed> {
    run(unit, |cx, tokens| preprocessor::print(cx, &tokens).ok())
}

/// Compiles a unit for what it says of itself, and drops the code.
pub fn outline(unit: &Unit<'_>, library: &dyn Library) -> Outline {
    let describe = |cx: &mut Context, tokens: Tokens| {
        let dialect = Dialect::new(unit);
        let program = parser::parse(cx, tokens, dialect, library);
        (!cx.log.has_errors()).then(|| lower::lower(cx, &program, dialect))?;
        Some(interface::describe(&program, cx.index.as_ref()?, &cx.names))
    };
    let (Outcome { output: interface, log, .. }, cx) = run_with(unit, true, describe);
    let Some(Context { index: Some(index), sources, names, log: list, .. }) = cx else {
        return Outline { log, ..Outline::default() };
    };
    let (definitions, inclusions) = (index.definitions(&sources, &names), index.inclusions(&sources));
    Outline { log, diagnostics: list.placed(&sources), definitions, inclusions, interface }
}

/// What all stages share.
struct Context {
    sources: Sources,
    names: Names,
    log: Diagnostics,
    read_files: bool,
    room: Room,
    index: Option<Index>,
}

impl Context {
    /// Ends the build unless a step may allocate `count` things of so many bytes.
    fn take_memory(&mut self, count: usize, bytes_each: usize, pos: Pos) -> Result<()> {
        if self.room.take(count, bytes_each) { Ok(()) } else { Err(self.out_of_memory(pos)) }
    }

    /// Ends the build unless `list` can take `more` items.
    fn grow<T>(&mut self, list: &mut Vec<T>, more: usize, pos: Pos) -> Result<()> {
        if crate::grow(list, list.len() + more, &mut self.room) { Ok(()) } else { Err(self.out_of_memory(pos)) }
    }

    fn out_of_memory(&mut self, pos: Pos) -> Failed {
        self.log.fatal(pos, "out of host memory")
    }
}

const GENERIC_SPACE: &str = "__opencl_c_generic_address_space";
const GLOBAL_VARIABLES: &str = "__opencl_c_program_scope_global_variables";
const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
const PIPES: &str = "__opencl_c_pipes";
const READ_WRITE_IMAGES: &str = "__opencl_c_read_write_images";

/// The rules that follow from a unit's version, options and device.
#[derive(Clone, Copy)]
struct Dialect {
    standard: Standard,
    is_library: bool,
    whole_program: bool,
    keeps_lines: bool,
    describes: bool,
    rules: Rules,
    /// Whether there can be values of `half` here, and whether built-ins take them.
    fp16: bool,
    fp16_library: bool,
    fp64: bool,
    /// In OpenCL C 1.1, strictly read, no pragma has enabled `double` yet.
    fp64_is_disabled: bool,
    single_precision_constant: bool,
    generic_space: bool,
    global_variables: bool,
    pipes: bool,
    device_enqueue: bool,
    read_write_images: bool,
}

impl Dialect {
    fn new(unit: &Unit<'_>) -> Self {
        let standard = unit.options.standard;
        // OpenCL C 2.0 brought these, and 3.0 made them optional.
        let has = |feature| standard == Standard::Cl20 || (standard > Standard::Cl20 && unit.accepts(feature));
        Self {
            standard,
            is_library: false,
            whole_program: unit.whole_program,
            keeps_lines: unit.keeps_lines,
            describes: unit.describes,
            rules: unit.rules,
            fp16: unit.has("cl_khr_fp16") && !unit.rules.is_strict,
            fp16_library: unit.has("cl_khr_fp16"),
            fp64_is_disabled: unit.rules.is_strict && standard < Standard::Cl12,
            fp64: unit.has("cl_khr_fp64"),
            single_precision_constant: unit.options.single_precision_constant,
            generic_space: has(GENERIC_SPACE) && !unit.options.no_generic_space,
            global_variables: has(GLOBAL_VARIABLES),
            pipes: has(PIPES),
            device_enqueue: standard >= Standard::Cl20 && unit.accepts(DEVICE_ENQUEUE),
            read_write_images: has(READ_WRITE_IMAGES),
        }
    }
}

/// Preprocesses a unit and hands its tokens to `finish`.
fn run<T>(unit: &Unit<'_>, finish: impl Fn(&mut Context, Tokens) -> Option<T>) -> Outcome<T> {
    run_with(unit, false, finish).0
}

/// Also gives the context, unless the source was refused at once.
fn run_with<T>(
    unit: &Unit<'_>,
    has_index: bool,
    finish: impl Fn(&mut Context, Tokens) -> Option<T>,
) -> (Outcome<T>, Option<Context>) {
    let refuse = |reason: &str| (Outcome { output: None, log: format!("error: {reason}\n"), read_files: false }, None);
    let bytes = unit.source.len().min(source::MAX_BYTES as usize) + unit.origins.len();
    if !has_room(bytes, source::COST_PER_BYTE) {
        return refuse("out of host memory");
    }
    let attempt = |blame| {
        let log = Diagnostics::new(unit.options);
        let (sources, room) = Default::default();
        let mut cx = Context {
            sources,
            names: Names::new(),
            log,
            read_files: false,
            room,
            index: has_index.then(Index::default),
        };
        let main_file = cx.sources.add(unit.name, unit.source)?;
        if unit.keeps_lines {
            cx.sources.set_origins(main_file, unit.origins);
        }
        let tokens = preprocessor::run(&mut cx, unit, main_file, blame);
        let was_parsed = !cx.log.stopped();
        let output = if was_parsed { finish(&mut cx, tokens) } else { None };
        Some((output.filter(|_| !cx.log.has_errors()), was_parsed, cx))
    };
    let Some((output, was_parsed, cx)) = attempt(Blame::Call) else {
        return refuse(&format!("the source is too large: the limit is {} MiB", source::MAX_BYTES >> 20));
    };
    // A token has room for one position. To show where in a macro an error is, a build that failed runs again with
    // the other, so that builds that succeed pay nothing.
    let runs_again = was_parsed && output.is_none() && has_room(bytes, source::COST_PER_BYTE);
    let again = runs_again.then(|| attempt(Blame::Definition)).flatten();
    let in_macros = again.as_ref().map(|(.., again)| (&again.log, &again.sources));
    (Outcome { output, log: cx.log.render(&cx.sources, in_macros), read_files: cx.read_files }, Some(cx))
}

fn translate(cx: &mut Context, tokens: Tokens, dialect: Dialect, library: &dyn Library) -> Option<LibraryUnit> {
    let program = parser::parse(cx, tokens, dialect, library);
    (!cx.log.has_errors()).then(|| lower::lower(cx, &program, dialect))
}
