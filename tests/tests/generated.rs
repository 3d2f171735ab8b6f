//! A quick share of the generated kernels. `examples/differ` runs more.

use std::ops::Range;

use lanecl_runtime::{Config, Tuning};
use lanecl_tests::differential::agreed_outputs;
use lanecl_tests::generator::{Dialect, kernel, shrink};
use lanecl_tests::{first_difference, outputs_in_c, outputs_with, with_listings};

fn check(mut seeds: Range<u64>, dialect: Dialect, fault: impl Fn(&str, u64) -> Option<String>) {
    if let Some(seed) = seeds.find(|&seed| fault(&kernel(seed, dialect), seed).is_some()) {
        let small = shrink(seed, dialect, |source| fault(source, seed).is_some());
        panic!("seed {seed}: {}\n{small}", fault(&small, seed).unwrap_or_default());
    }
}

#[test]
fn kernels_agree_with_c() {
    check(0..100, Dialect::C, |source, seed| match (outputs_in_c(source), agreed_outputs(source, seed)) {
        (Ok(expected), Ok(found)) => first_difference(&expected, &found),
        (Err(fault), _) | (_, Err(fault)) => Some(fault),
    });
}

#[test]
fn kernels_agree_across_configurations() {
    check(0..200, Dialect::Full, |source, seed| agreed_outputs(source, seed).err());
}

/// Otherwise agreement would say nothing about the pass.
#[test]
fn each_optional_pass_acts_on_some_kernel() {
    let mut unseen = vec![
        "rows at once",
        "loops vectorised",
        "unmasked copies",
        "loops that advance together",
        "loops along rows unrolled",
        "advance by addition",
        "along a later dimension",
        "fixed pattern",
        "atomic_fadd",
        "each run of lanes",
        "needs no barriers",
        "members of a struct",
    ];
    let config = Config { tuning: Tuning::Everything, ..Config::default() };
    for source in (0..400).map(|seed| kernel(seed, Dialect::Full)) {
        let (_, listings) = with_listings(["inline", "remarks"], || outputs_with(&source, config));
        unseen.retain(|mark| !listings.values().any(|listing| listing.contains(mark)));
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no kernel draws {unseen:?}");
}

#[test]
#[cfg(unix)]
fn faulty_kernels_stay_inside_their_objects() {
    use lanecl_tests::containment::stays_inside;
    let with_findings = std::cell::Cell::new(0);
    check(0..300, Dialect::Faulty, |source, seed| {
        stays_inside(source, seed).map(|findings| with_findings.update(|count| count + findings.min(1))).err()
    });
    assert!(with_findings.get() > 200, "only {with_findings:?} kernels were really faulty");
}

#[test]
fn shrinking_keeps_what_fails_and_little_else() {
    let fails = |source: &str| source.contains("goto a");
    let seed = (0..).find(|&seed| fails(&kernel(seed, Dialect::Full))).unwrap();
    let small = shrink(seed, Dialect::Full, fails);
    assert_eq!(small.matches("goto a").count(), 1, "{small}");
    assert!(kernel(seed, Dialect::Full).contains("sum = sum") && !small.contains("sum = sum"), "{small}");
    agreed_outputs(&small, seed).unwrap();
}
