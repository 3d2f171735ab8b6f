//! Passes that replace operations by plainer ones, once the launch or the lane count is known.

pub mod access_shapes;
pub mod arguments;
pub mod atomics;
pub mod coalesce;
pub mod copies;
pub mod division;
pub mod geometry;
pub mod half;
pub mod powers;
pub mod private;
pub mod services;
pub mod stops;
pub mod strength;
pub mod trace;
