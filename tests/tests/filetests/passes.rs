//! Tests of the optimiser: the named passes run on the last function of a module.

use lanecl_builtins::Builtins;
use lanecl_frontend::{Options, Unit};
use lanecl_ir::*;
use lanecl_opt::{self as opt, Facts, ParamSet, inline, loops, ssa};

use crate::{Test, analyses, checks};

pub fn compile(source: &str) -> Result<Module, String> {
    let options = Options::parse("-cl-std=CL3.0").unwrap();
    let features = &["__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables"];
    let unit = Unit { whole_program: false, features, ..Unit::new(source.as_bytes(), &options) };
    let outcome = lanecl_frontend::compile(&unit, &Builtins);
    outcome.output.ok_or(outcome.log)
}

pub fn facts<'a>(test: &Test, globals: &'a PrimaryMap<GlobalId, Global>) -> Result<Facts<'a>, String> {
    let mut facts = Facts::new(globals, None);
    for word in test.words("assume") {
        match word {
            "fma" => facts.fma = Some(true),
            "no_fma" => facts.fma = Some(false),
            "small_objects" => facts.small_objects = true,
            "no_alias" => facts.no_alias = ParamSet::ALL,
            "one_arena" => facts.one_arena = true,
            _ => match word.strip_prefix("except=").and_then(|position| position.parse().ok()) {
                Some(position) => facts.no_alias = facts.no_alias.without(position),
                None => return Err(format!("'{word}' cannot be assumed")),
            },
        }
    }
    Ok(facts)
}

fn run_pass(test: &Test, name: &str, module: &mut Module, id: FunctionId) -> Result<(), String> {
    let facts = &facts(test, &module.globals)?;
    let function = &mut module.functions[id];
    match name {
        "inline" => _ = inline::inline_calls(&mut module.functions, id, &|_, callee| callee.inline != Inline::Never),
        "optimise_library" => opt::optimise_library(module),
        "clean" => opt::clean(function, facts),
        "simplify" => opt::simplify(function, facts),
        "tidy" => _ = opt::tidy(function),
        "promote" => _ = ssa::promote(function),
        "split_variables" => _ = opt::split_variables(function),
        "if_convert" => _ = opt::if_convert(function),
        "thread_jumps" => _ = opt::thread_jumps(function),
        "scalarise" => opt::scalarise(function),
        "sink" => opt::sink(function),
        "bound_pressure" => opt::bound_pressure(function),
        "canonicalise" => _ = loops::canonicalise(function),
        "close_loops" => {
            let forest = loops::canonicalise(function);
            loops::close_loops(function, &forest);
        }
        "limit_nesting" => loops::limit_nesting(function),
        "rotate" => _ = loops::rotate(function),
        "hoist" => loops::hoist(function, facts),
        "unroll" => opt::unroll(function, facts, false),
        "widen_counters" => loops::widen_counters(function),
        _ => return Err(format!("'{name}' is not a pass")),
    }
    verify(module).map_err(|error| format!("after {name}: {error}\n{}", text::print(module)))
}

pub fn run(test: &Test, mut module: Module) -> Result<(), String> {
    let defined = module.functions.iter().filter(|(_, function)| function.linkage != Linkage::Import);
    let (id, _) = defined.max_by_key(|(id, function)| (function.name == "f", *id)).ok_or("there is no function")?;
    let mut run_all = |key: &str| {
        test.words(key).try_for_each(|name| run_pass(test, name, &mut module, id))?;
        Ok::<_, String>(checks::listing(id, &module.functions[id]))
    };
    let (before, mut after) = (run_all("given")?, run_all("run")?);
    for name in test.words("print") {
        after += &analyses::print(name, &module.functions[id])?;
    }
    let checks = || {
        test.directives.iter().filter(|(key, _)| !["given", "run", "print", "assume", "unchanged"].contains(&&**key))
    };
    checks::apply(&after, checks())?;
    if test.directives.iter().any(|(key, _)| key == "unchanged") {
        return if before == after { Ok(()) } else { Err(format!("it changed from\n{before}to\n{after}")) };
    }
    match checks::apply(&before, checks()) {
        Ok(()) => Err(format!("the checks hold even before the passes run:\n{before}")),
        Err(_) => Ok(()),
    }
}
