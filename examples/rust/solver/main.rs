//! A sparse solver: Poisson's equation on a square, by conjugate gradients. It checks the result against the exact one.

use lanecl::{Buffer, Device, Range, Result};
use ndarray::Array2;

lanecl::include_kernels!("sparse.cl", options = "-cl-std=CL3.0");

const GROUP: usize = 256;

/// In compressed sparse rows.
struct Matrix {
    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f64>,
}

/// The negative Laplacian by finite differences, on `side` by `side` points inside the unit square.
fn laplacian(device: &Device, side: usize) -> Result<Matrix> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (y, x) in (0..side).flat_map(|y| (0..side).map(move |x| (y, x))) {
        let near = [(y.wrapping_sub(1), x), (y, x.wrapping_sub(1)), (y, x), (y, x + 1), (y + 1, x)];
        for point in near.into_iter().filter(|&(y, x)| y < side && x < side) {
            columns.push((point.0 * side + point.1) as u32);
            values.push(if point == (y, x) { 4.0 } else { -1.0 } * ((side + 1) as f64).powi(2));
        }
        starts.push(columns.len() as u32);
    }
    Ok(Matrix {
        starts: device.buffer_from(&starts)?,
        columns: device.buffer_from(&columns)?,
        values: device.buffer_from(&values)?,
    })
}

/// Gives the solution, and how many iterations it took.
fn solve(device: &Device, matrix: &Matrix, right: &Buffer<f64>) -> Result<(Buffer<f64>, usize)> {
    let (kernels, count) = (Kernels::new(device)?, right.len());
    let (new, shares) = (|| device.buffer::<f64>(count), device.buffer(count.div_ceil(GROUP))?);
    let dot = |x: &Buffer<f64>, y: &Buffer<f64>| -> Result<f64> {
        let range = Range::new([count.next_multiple_of(GROUP)]).local([GROUP]);
        kernels.dot_product(range, x, y, count as u32, &shares).run()?;
        Ok(shares.map()?.iter().sum())
    };
    let (solution, residual, direction, product) = (new()?, new()?, new()?, new()?);
    residual.copy_from(right)?;
    direction.copy_from(right)?;
    let (mut error, mut iterations) = (dot(right, right)?, 0);
    let goal = 1e-24 * error;
    while error > goal && iterations < count {
        kernels.multiply(count, &matrix.starts, &matrix.columns, &matrix.values, &direction, &product).run()?;
        let step = error / dot(&direction, &product)?;
        // Nothing needs the solution until the end, so the host goes on meanwhile.
        let moved = kernels.combine(count, step, &direction, 1.0, &solution).enqueue()?;
        kernels.combine(count, -step, &product, 1.0, &residual).run()?;
        let before = std::mem::replace(&mut error, dot(&residual, &residual)?);
        kernels.combine(count, 1.0, &residual, error / before, &direction).run()?;
        moved.wait()?;
        iterations += 1;
    }
    Ok((solution, iterations))
}

/// The solution is `x (1 - x) y (1 - y)`, for which the finite differences are exact. Gives the iterations.
fn run(device: &Device, side: usize) -> Result<usize> {
    let bump = |index: usize| ((index + 1) * (side - index)) as f64 / ((side + 1) as f64).powi(2);
    let right = Array2::from_shape_fn((side, side), |(y, x)| 2.0 * (bump(x) + bump(y)));
    let (solution, iterations) = solve(device, &laplacian(device, side)?, &device.buffer_from_array(&right)?)?;
    for ((y, x), value) in solution.to_array((side, side))?.indexed_iter() {
        assert!((value - bump(x) * bump(y)).abs() < 1e-10, "at {x}, {y}");
    }
    Ok(iterations)
}

fn main() -> Result<()> {
    println!("solved for 40,000 unknowns in {} iterations, to within 1e-10", run(&Device::new(), 200)?);
    Ok(())
}

#[test]
fn with_all_checks() -> Result<()> {
    run(&Device::checked(), 20).map(drop)
}
