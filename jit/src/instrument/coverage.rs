//! Counting how often each line runs, and each side of a branch.

use lanecl_abi::check::catalogue::{Catalogue, Mark};
use lanecl_abi::check::trace::{Event, Tag};
use lanecl_ir::*;
use lanecl_opt::copy::split_edges;

use super::library::is_library;

/// The start of a block or one of the edges from it, and what passing there shows.
struct Point {
    block: Block,
    edge: Option<usize>,
    marks: Vec<Mark>,
}

fn points(function: &Function) -> Vec<Point> {
    let mark = |value: Value, branch: Option<(u32, u8)>| {
        let place = function.places.get(function[value].place).filter(|place| place.line != 0)?;
        Some(Mark { file: place.file.index() as u32, line: place.line, branch })
    };
    let mut points = Vec::new();
    for block in cfg::reverse_post_order(function) {
        // The end of a variable's life has the place of whatever came before it in the text.
        let body = || function[block].body.iter().copied().filter(|&value| function[value].op != Op::LifetimeEnd);
        let mut marks: Vec<Mark> = body().filter_map(|value| mark(value, None)).collect();
        marks.sort();
        marks.dedup();
        points.push(Point { block, edge: None, marks });
        if let Terminator::Branch(condition, _) = function[block].end
            && function.as_const(condition).is_none()
        {
            let marks = |side: u8| Vec::from_iter(mark(condition, Some((block.index() as u32, side))));
            points.extend([0, 1].map(|side| Point { block, edge: Some(side.into()), marks: marks(side) }));
        }
    }
    points.retain(|point| !point.marks.is_empty());
    points
}

/// All that coverage can count in a module, whichever of its kernels run.
pub fn coverage_marks(module: &Module) -> impl Iterator<Item = Mark> {
    let own = module.functions.values().filter(|function| !is_library(&function.name));
    own.flat_map(points).flat_map(|point| point.marks)
}

pub fn add_counters(function: &mut Function, catalogue: &mut Catalogue) {
    let room = Tag::LAST_SITE as usize - catalogue.counters.len();
    for Point { mut block, edge, marks } in points(function).into_iter().take(room) {
        if let Some(index) = edge {
            let to = function[block].end.edges()[index].to;
            block = split_edges(function, &[cfg::Pred { block, index }], to);
        }
        let (mut out, label) = (Builder::new(function, block), Tag::of(Event::Count) | catalogue.counters.len() as u32);
        let [zero, label] = [0, label.into()].map(|bits| out.constant(Type::I64, bits));
        let bytes = out.constant(Type::I32, 0);
        out.push(Op::Simd(Simd::Trace), Type::VOID, &[zero, label, bytes, zero]);
        function[block].body.rotate_right(1);
        catalogue.counters.push(marks);
    }
}
