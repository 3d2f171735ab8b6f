//! A particle simulation whose structs come from the kernels' header. It checks that energy and momentum are conserved.

use lanecl::{Device, Local, Range};

// This defines `Particle` and `World` too.
lanecl::include_kernels!("gravity.cl");

const GROUP: usize = 64;
const WORLD: World = World { time_step: 0.01, softening: 0.2 };

/// A turning spiral, with a total mass of 1.
fn galaxy(count: usize) -> Vec<Particle> {
    let particle = |index: usize| {
        let (radius, (sin, cos)) = ((index as f32 / count as f32).sqrt(), (2.4 * index as f32).sin_cos());
        Particle {
            position: [radius * cos, radius * sin, 0.1 * (index as f32).sin()].into(),
            velocity: [-0.5 * radius * sin, 0.5 * radius * cos, 0.0].into(),
            mass: 1.0 / count as f32,
            ..Particle::default()
        }
    };
    (0..count).map(particle).collect()
}

fn simulate(device: &Device, start: &[Particle], steps: usize) -> lanecl::Result<Vec<Particle>> {
    let (kernels, particles) = (Kernels::new(device)?, device.buffer_from(start)?);
    let range = Range::new([start.len()]).local([GROUP]);
    let step = device.record([
        kernels.drift(range, &particles, WORLD),
        kernels.kick(range, &particles, WORLD, Local(GROUP)),
        kernels.drift(range, &particles, WORLD),
    ])?;
    (0..steps).try_for_each(|_| step.replay().run())?;
    particles.to_vec()
}

/// The kinetic energy, and the potential.
fn energies(particles: &[Particle]) -> [f64; 2] {
    let square = |a: [f32; 3], b: [f32; 3]| (0..3).map(|axis| f64::from(a[axis] - b[axis]).powi(2)).sum::<f64>();
    let kinetic = particles.iter().map(|it| f64::from(it.mass) * square(*it.velocity, [0.0; 3]) / 2.0);
    let pairs = particles.iter().enumerate().flat_map(|(index, a)| particles[..index].iter().map(move |b| (a, b)));
    let softening = f64::from(WORLD.softening).powi(2);
    let potential =
        pairs.map(|(a, b)| -f64::from(a.mass * b.mass) / (square(*a.position, *b.position) + softening).sqrt());
    [kinetic.sum(), potential.sum()]
}

fn momentum(particles: &[Particle], axis: usize) -> f32 {
    particles.iter().map(|it| it.mass * it.velocity[axis]).sum()
}

/// Gives the relative change in energy.
fn run(device: &Device, count: usize, steps: usize) -> lanecl::Result<f64> {
    let start = galaxy(count);
    let end = simulate(device, &start, steps)?;
    let ([kinetic_before, potential_before], [kinetic, potential]) = (energies(&start), energies(&end));
    let drift = ((kinetic + potential) / (kinetic_before + potential_before) - 1.0).abs();
    assert!(kinetic > 1.1 * kinetic_before, "the galaxy falls inwards");
    assert!(drift < 1e-3, "the energy has changed by {drift}");
    assert!((0..3).all(|axis| (momentum(&end, axis) - momentum(&start, axis)).abs() < 1e-5));
    Ok(drift)
}

fn main() -> lanecl::Result<()> {
    let drift = run(&Device::new(), 32 * GROUP, 100)?;
    println!("after 100 steps of {} particles, the energy has changed by {drift:.1e}", 32 * GROUP);
    Ok(())
}

#[test]
fn with_all_checks() -> lanecl::Result<()> {
    run(&Device::checked(), 2 * GROUP, 40).map(drop)
}
