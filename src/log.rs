//! Opt-in logging to a sink that the caller supplies.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Messages of the validation layers.
    Warning,
    /// What the planner chose and measured.
    Info,
    /// Every access, barrier, submission and wait, in the format of `docs/memory-and-queues.md`.
    Trace,
}

type Sink = dyn Fn(Level, &str) + Send + Sync;

#[derive(Clone, Default)]
pub struct Log(Option<(Level, Arc<Sink>)>);

impl Log {
    pub fn new(most_detailed: Level, sink: impl Fn(Level, &str) + Send + Sync + 'static) -> Self {
        Self(Some((most_detailed, Arc::new(sink))))
    }

    pub fn wants(&self, level: Level) -> bool {
        self.0.as_ref().is_some_and(|(most_detailed, _)| level <= *most_detailed)
    }

    pub fn write(&self, level: Level, message: fmt::Arguments) {
        if let Some((_, sink)) = self.0.as_ref().filter(|_| self.wants(level)) {
            sink(level, &message.to_string());
        }
    }

    pub fn trace(&self, message: fmt::Arguments) {
        self.write(Level::Trace, message);
    }
}
