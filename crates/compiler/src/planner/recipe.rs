//! A *recipe* is all that the planner chooses for a problem.

use std::fmt;

use super::schedule::Schedule;
use crate::algorithm::Decomposition;
use crate::kernel::Link;

/// It fixes all arithmetic, so that every variant of a plan computes the same bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub decomposition: Decomposition,
    /// One for each dispatch.
    pub lineups: Vec<Lineup>,
}

/// The choices for one dispatch: a kernel's schedule, or a link with a schedule for each of its legs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lineup {
    pub schedules: Vec<Schedule>,
    pub link: Option<Link>,
}

impl Recipe {
    pub fn passes(&self) -> usize {
        self.lineups.iter().map(|lineup| lineup.schedules.len()).sum()
    }
}

impl From<Schedule> for Lineup {
    fn from(schedule: Schedule) -> Self {
        Self { schedules: vec![schedule], link: None }
    }
}

impl fmt::Display for Recipe {
    /// Tuning blobs hold this, so its wording must not change.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let dispatches = Vec::from_iter(self.lineups.iter().map(|lineup| format!("[{lineup}]")));
        write!(out, "{}{}", self.decomposition, dispatches.join(" "))
    }
}

impl fmt::Display for Lineup {
    /// As for a recipe.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.link.iter().try_for_each(|link| write!(out, "{link}: "))?;
        write!(out, "{}", Vec::from_iter(self.schedules.iter().map(Schedule::to_string)).join(" > "))
    }
}
