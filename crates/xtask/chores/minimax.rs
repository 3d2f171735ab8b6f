//! Weighted minimax fits of polynomials whose coefficients are machine numbers.
//!
//! Lawson's iteration turns least squares into minimax by moving weight to the worst points. It runs in `f64`, in a
//! Chebyshev basis, and only ever fits the residual, which is kept precisely. Coefficients are rounded from the lowest
//! up, and after each the rest are fitted again to make up for it.

use xtask::Real;

const POINTS: usize = 300;
const LAWSON_STEPS: usize = 60;

/// The value that the polynomial should have at a point, and how much an error there matters.
pub type Target = fn(Real) -> (Real, Real);

struct Point {
    x: f64,
    value: Real,
    weight: f64,
}

/// Gives the coefficients from the constant term up, and the greatest weighted error.
pub fn fit(target: Target, interval: [f64; 2], terms: usize, round: fn(f64) -> f64) -> (Vec<f64>, f64) {
    let points: Vec<Point> = (0..POINTS).map(|index| point(target, interval, index)).collect();
    let basis = chebyshev(interval, terms);
    let mut coefficients = vec![Real::from(0.0); terms];
    for fixed in 0..terms {
        let free = &basis[..terms - fixed];
        let column = |polynomial: &Vec<Real>| {
            let entry = |point: &Point| evaluate(polynomial, point.x).to_f64() * point.x.powi(fixed as i32);
            points.iter().map(|point| entry(point) * point.weight).collect()
        };
        let columns: Vec<Vec<f64>> = free.iter().map(column).collect();
        for _ in 0..if fixed == 0 { 3 } else { 1 } {
            for (amount, polynomial) in lawson(&columns, &residuals(&points, &coefficients)).into_iter().zip(free) {
                for (sum, &term) in coefficients[fixed..].iter_mut().zip(polynomial) {
                    *sum = *sum + term * amount;
                }
            }
        }
        coefficients[fixed] = round(coefficients[fixed].to_f64()).into();
    }
    let error = residuals(&points, &coefficients).into_iter().map(f64::abs).fold(0.0, f64::max);
    (coefficients.into_iter().map(Real::to_f64).collect(), error)
}

/// The points crowd towards the ends, and miss the ends and the middle, where targets divide by zero.
fn point(target: Target, [low, high]: [f64; 2], index: usize) -> Point {
    let angle = Real::pi() * ((index as f64 + 0.37) / (POINTS as f64 - 0.3));
    let x = (low + high) / 2.0 - (high - low) / 2.0 * angle.cos().to_f64();
    let (value, weight) = target(x.into());
    Point { x, value, weight: weight.to_f64().abs() }
}

fn evaluate(coefficients: &[Real], x: f64) -> Real {
    coefficients.iter().rev().fold(0.0.into(), |rest: Real, &coefficient| rest * x + coefficient)
}

fn residuals(points: &[Point], coefficients: &[Real]) -> Vec<f64> {
    points.iter().map(|point| (point.value - evaluate(coefficients, point.x)).to_f64() * point.weight).collect()
}

/// The coefficients of the interval's first Chebyshev polynomials.
fn chebyshev([low, high]: [f64; 2], count: usize) -> Vec<Vec<Real>> {
    let (offset, slope) = (-(low + high) / (high - low), 2.0 / (high - low));
    let mut basis = vec![vec![Real::from(1.0)], vec![offset.into(), slope.into()]];
    for degree in 2..count {
        let at = |polynomial: usize, power: usize| basis[polynomial].get(power).copied().unwrap_or(0.0.into());
        let coefficient = |power: usize| {
            2.0 * (at(degree - 1, power) * offset + at(degree - 1, power.wrapping_sub(1)) * slope)
                - at(degree - 2, power)
        };
        basis.push((0..=degree).map(coefficient).collect());
    }
    basis
}

/// The combination of `columns` whose greatest distance from `goal` is least.
fn lawson(columns: &[Vec<f64>], goal: &[f64]) -> Vec<f64> {
    let mut weights = vec![1.0; goal.len()];
    let mut amounts = Vec::new();
    for _ in 0..LAWSON_STEPS {
        let weigh = |column: &[f64]| column.iter().zip(&weights).map(|(x, &weight)| x * f64::sqrt(weight)).collect();
        amounts = least_squares(columns.iter().map(|column| weigh(column)).collect(), weigh(goal));
        for (row, weight) in weights.iter_mut().enumerate() {
            let value: f64 = columns.iter().zip(&amounts).map(|(column, amount)| column[row] * amount).sum();
            *weight *= (value - goal[row]).abs();
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight = *weight / total + 1e-12);
    }
    amounts
}

/// By the modified Gram-Schmidt process, with `goal` as one more column.
fn least_squares(mut columns: Vec<Vec<f64>>, goal: Vec<f64>) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let count = columns.len();
    columns.push(goal);
    let mut shares = vec![vec![0.0; count + 1]; count];
    for (index, shares) in shares.iter_mut().enumerate() {
        let pivot = std::mem::take(&mut columns[index]);
        for (column, share) in columns.iter_mut().zip(shares).skip(index + 1) {
            *share = dot(&pivot, column) / dot(&pivot, &pivot);
            column.iter_mut().zip(&pivot).for_each(|(x, pivot)| *x -= *share * pivot);
        }
    }
    let mut amounts = vec![0.0; count];
    for (index, shares) in shares.iter().enumerate().rev() {
        amounts[index] = shares[count] - dot(shares, &amounts);
    }
    amounts
}
