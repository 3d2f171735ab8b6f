//! The work on a kernel's code that is done in the background.

use std::sync::{Arc, OnceLock};

use lanecl_jit::{Change, Choices, Choose, Key};

use super::compiler::Compiler;
use super::variant::Variant;
use crate::{background, inspect, stack};

/// Where a variant will be left, or `None` if it could not be compiled.
pub type Delivery = Arc<OnceLock<Option<Arc<Variant>>>>;

pub enum Request {
    /// What the first launch will need: the kernel's stored code, or else its prepared form and a forecast.
    Start,
    /// A key's first variant, for launches that run more general code meanwhile.
    First(Key, Delivery),
    Candidate(Key, Choices, Delivery),
    /// A key's best variant for the cache, with the changes that are yet to be tried.
    Store(Arc<Variant>, Vec<Change>),
}

impl Request {
    /// While anyone watches the compiler, this thread does the work, so that listings come whole and in order.
    #[cold]
    pub(super) fn submit(self, compiler: &Arc<Compiler>, kernel: usize) {
        let (compiler, is_watched) = (compiler.clone(), inspect::is_watched(compiler.config.dump));
        match self {
            Self::Store(..) if compiler.config.cache.is_none() => return,
            Self::Start if is_watched => return,
            _ => {}
        }
        let is_chore = matches!(self, Self::Store(..));
        let work = move || self.carry_out(&compiler, kernel);
        match (is_watched, is_chore) {
            (true, _) => work(),
            (false, true) => background::defer(work),
            (false, false) => background::spawn(work),
        }
    }

    /// A failure only costs speed, or else the launch meets it again.
    fn carry_out(self, compiler: &Compiler, kernel: usize) {
        let compile = |key: Key, choose: Choose| compiler.compile(kernel, key, choose).ok().map(Arc::new);
        let _ = stack::run_compiler_unlocked(|| {
            match self {
                Self::Start => _ = compiler.summary(kernel).map(|_| compiler.forecast(kernel)),
                Self::First(key, delivery) => {
                    let variant = compile(key, compiler.first_choice());
                    let variant = delivery.get_or_init(|| variant);
                    variant.iter().for_each(|variant| compiler.store(kernel, variant, &variant.artifact.changes));
                }
                Self::Candidate(key, choices, delivery) => _ = delivery.set(compile(key, Choose::Exactly(choices))),
                Self::Store(variant, untried) => compiler.store(kernel, &variant, &untried),
            }
            Ok(())
        });
    }
}
