//! Seeded random kernels, checked against the C compiler in every configuration.

use lanecl_tests::{check, generator};

#[test]
fn random_kernels_agree_with_c() {
    let seeds = std::env::var("LANECL_SEEDS").unwrap_or("0..40".into());
    let (first, end) = seeds.split_once("..").expect("LANECL_SEEDS is FIRST..END");
    let mut failures = Vec::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let source = generator::kernel(seed);
        if let Err(fault) = check(&source) {
            let path = format!("{}/seed_{seed}.cl", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, source).unwrap();
            failures.push(format!("{path}: {fault}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
