//! Bounds on work that could otherwise grow faster than the function.
//!
//! A step that is quadratic on some shape of code draws on a budget, and has a simpler way for when that runs out.
//! Budgets count steps and not time, so the same input always gives the same code.

/// The steps that are left.
pub struct Budget(usize);

impl Budget {
    /// `each` steps for each instruction of a function of this size, and `fixed` more so that small ones never run out.
    pub fn new(size: usize, each: usize, fixed: usize) -> Self {
        Self(size * each + fixed)
    }

    pub fn grant(&mut self, steps: usize) {
        self.0 += steps;
    }

    /// Takes these steps if there are enough, and says whether there were.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.0.checked_sub(steps).map(|left| self.0 = left).is_some()
    }
}
