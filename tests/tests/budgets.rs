//! Past a budget, a step works in a simpler way. Each of those must come about, say so, and give the results that C does.

use std::cell::RefCell;
use std::rc::Rc;

use lanecl_runtime::{Backend, Config, Listing, observe_stages};
use lanecl_tests::generator::shapes::Shape;
use lanecl_tests::{first_difference, outputs_in_c, outputs_with};

fn check(shape: &str, steps: usize, lanes: Option<u32>, remark: &str) {
    let source = Shape::all().find(|it| it.name == shape).unwrap().source(steps);
    let expected = outputs_in_c(&source).unwrap();
    for backend in [Backend::best(), Backend::Cranelift] {
        let remarks = Rc::new(RefCell::new(String::new()));
        let heard = remarks.clone();
        let found = observe_stages(
            move |stage| heard.borrow_mut().extend((stage.listing == Listing::Remarks).then(|| stage.text())),
            || outputs_with(&source, Config { backend, lanes, ..Config::default() }),
        );
        assert_eq!(first_difference(&expected, &found.unwrap()), None, "{shape} on {backend:?}");
        assert!(remarks.borrow().contains(remark), "{shape} on {backend:?}: {:.600}", remarks.borrow());
    }
}

#[test]
fn variables_stay_in_memory() {
    check("interpreter", 100, Some(4), "some variables stay in memory");
}

#[test]
fn values_leave_a_loop_through_memory() {
    check("results_at_every_exit", 100, None, "some values leave a loop through memory");
}

#[test]
fn deep_and_entangled_loops_are_merged() {
    check("nested_loops", 30, Some(4), "are merged into one");
    check("state_machine", 60, Some(4), "are merged into one");
}

#[test]
fn a_kernel_that_masks_would_swell_starts_on_one_lane() {
    check("breaks_with_results", 40, None, "it starts on one lane");
}

#[test]
fn blocks_test_their_masks() {
    for (shape, steps) in [("nested_selections", 300), ("breaks_with_results", 30), ("random_23", 60)] {
        check(shape, steps, Some(4), "every block tests its mask");
    }
}

#[test]
fn values_are_reloaded_after_barriers() {
    check("lives_across_barriers", 60, Some(4), "values are reloaded at each use");
}

#[test]
fn values_are_spilled_before_register_allocation() {
    check("long_lives", 400, Some(1), "some values are kept on the stack");
}

#[test]
fn every_shape_agrees_with_c_when_it_is_small() {
    // C has no sub-groups, and its `sin` rounds in its own way.
    for shape in Shape::all().filter(|shape| !["sub_groups_and_breaks", "calls_of_built_ins"].contains(&&*shape.name)) {
        let source = shape.source(5);
        let found = outputs_with(&source, Config::default()).unwrap();
        assert_eq!(first_difference(&outputs_in_c(&source).unwrap(), &found), None, "{}", shape.name);
    }
}
