//! What a plan holds. The catalog fills in its recipes and executables when each is first needed.

use std::sync::{Arc, OnceLock};

use kestrelfft_compiler::descriptor::Descriptor;
use kestrelfft_compiler::internal::General;
use kestrelfft_compiler::itinerary::{Itinerary, Request};
use kestrelfft_compiler::planner::{Recipe, Variant};
use kestrelfft_compiler::problem::{Operation, Problem};
use kestrelfft_compiler::target::Target;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::cache::{Weigh, Weight};
use super::compiled::Executable;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    Estimate,
    Measure,
    /// General kernels serve wherever they can.
    General,
}

/// What a plan was made from. Shared, since a descriptor takes most of a kilobyte.
pub(super) type Key = Arc<(Descriptor, Effort)>;

pub struct Plan {
    pub(super) key: Key,
    /// These two are by operation.
    problems: [kestrelfft_compiler::Result<Problem>; 3],
    pub(super) recipes: [OnceLock<Recipe>; 3],
    pub(super) executables: Mutex<FxHashMap<Variant, Arc<Executable>>>,
    /// The latest first.
    pub(super) tours: Mutex<Vec<Arc<Tour>>>,
}

/// An itinerary for arrays in the host's memory, with a plan for the bricks of each crossing.
pub(super) struct Tour {
    pub key: TourKey,
    pub itinerary: Itinerary,
    pub plans: Vec<Arc<Plan>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TourKey {
    pub request: Request,
    /// None for the smallest.
    pub budget: Option<u64>,
    pub buffer_bytes: u64,
    pub effort: Effort,
}

impl Plan {
    pub(super) fn new(key: Key, target: &Target) -> Result<Self> {
        let problems = key.0.problems()?.map(|problem| problem.map(|problem| target.adapt(problem)));
        Ok(Self { problems, key, recipes: Default::default(), executables: Mutex::default(), tours: Mutex::default() })
    }

    /// Refuses an operation that the plan cannot do.
    pub fn problem(&self, operation: Operation) -> Result<&Problem> {
        self.problems[operation as usize].as_ref().map_err(|refusal| refusal.clone().into())
    }

    /// Those of the operations that it can do.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().flatten()
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.key.0
    }

    /// If general kernels are wanted for the operation, and can do it.
    pub(super) fn general(&self, problem: &Problem) -> Option<General> {
        (self.effort() == Effort::General).then(|| General::new(self.descriptor(), problem)).flatten()
    }

    pub(super) fn effort(&self) -> Effort {
        self.key.1
    }
}

impl Weigh for Arc<Plan> {
    fn weights(&self) -> Vec<Weight> {
        let mut weights = Vec::from_iter(self.executables.lock().values().flat_map(|executable| executable.weights()));
        weights.extend(self.tours.lock().iter().flat_map(|tour| &tour.plans).flat_map(Weigh::weights));
        weights
    }
}
