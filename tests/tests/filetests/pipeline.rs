//! Tests of the JIT's passes: a kernel is launched, and its IR after a stage, or its remarks, are checked.

use lanecl_ir::text;
use lanecl_runtime::{Backend, Barriers, Config, Tuning};
use lanecl_tests::{first_difference, outputs_with, with_listings};

use crate::{Test, checks};

fn config(test: &Test) -> Result<Config, String> {
    let mut config = Config { tuning: Tuning::Off, sub_group_size: Some(8), ..Config::default() };
    for word in test.words("config") {
        match word.split_once('=').unwrap_or((word, "")) {
            ("lanes", count) => config.lanes = count.parse().ok(),
            ("transforms", "all") => config.tuning = Tuning::Everything,
            ("barriers", "fibers") => config.barriers = Some(Barriers::Fibers),
            ("backend", "cranelift") => config.backend = Backend::Cranelift,
            ("backend", "avx2") => config.backend = Backend::Avx2,
            ("backend", "avx512") => config.backend = Backend::Avx512,
            ("stoppable", "") => config.stoppable = true,
            ("unoptimised", "") => config.optimise = false,
            _ => return Err(format!("'{word}' is not a setting")),
        }
    }
    Ok(config)
}

/// A stage's IR in the form of [`checks::listing`].
fn annotated(ir: &str) -> Result<String, String> {
    let module = text::parse(ir).map_err(|error| error.to_string())?;
    let listing = |(id, function): (_, &lanecl_ir::Function)| checks::listing(id, function);
    Ok(module.functions.iter().map(listing).collect())
}

/// A line that ends in `// remark: TEXT | TEXT` must have a remark with each text, and no others.
fn check_marked_lines(source: &str, remarks: &str) -> Result<(), String> {
    for (number, line) in (1..).zip(source.lines()) {
        let Some((_, marks)) = line.split_once(" // remark: ") else { continue };
        let own = remarks.lines().filter(|remark| remark.split(':').nth(1) == Some(&number.to_string()));
        let (own, marks): (Vec<&str>, Vec<&str>) = (own.collect(), marks.split(" | ").collect());
        let is_made = |mark: &&str| own.iter().any(|remark| checks::matches(remark, mark));
        let is_marked = |remark: &&str| marks.iter().any(|mark| checks::matches(remark, mark));
        if !marks.iter().all(is_made) || !own.iter().all(is_marked) {
            return Err(format!("{}\nhas the remarks {own:#?}", line.trim()));
        }
    }
    Ok(())
}

pub fn run(test: &Test) -> Result<(), String> {
    let config = config(test)?;
    if !config.backend.is_available() {
        return Ok(());
    }
    let stages = test.directives.iter().filter(|(key, _)| key == "after").map(|(_, stage)| stage.as_str());
    let stages = stages.chain(["remarks"]);
    let (found, listings) = with_listings(stages, || outputs_with(&test.source, config));
    let plain = Config { optimise: false, lanes: Some(1), barriers: None, backend: Backend::Cranelift, ..config };
    if let Some(difference) = first_difference(&outputs_with(&test.source, plain)?, &found?) {
        return Err(format!("{difference} as it is when unoptimised"));
    }
    check_marked_lines(&test.source, &listings["remarks"])?;
    let directives: Vec<&(String, String)> = test.directives.iter().filter(|(key, _)| key != "config").collect();
    if !test.source.contains(" // remark: ") && directives.iter().all(|(key, _)| key == "after") {
        return Err("it checks nothing".into());
    }
    for section in directives.chunk_by(|_, (key, _)| key != "after") {
        let (key, stage) = section[0];
        let listing = listings.get(stage.as_str()).filter(|_| key == "after");
        let listing = listing.ok_or_else(|| format!("'{key}: {stage}' does not name a stage that ran"))?;
        let listing =
            if ["remarks", "machine code"].contains(&stage.as_str()) { listing.clone() } else { annotated(listing)? };
        checks::apply(&listing, section[1..].iter().copied())?;
    }
    Ok(())
}
