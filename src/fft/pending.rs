//! The planner's interface. Every plan is refused until the kernel compiler lands.
#![allow(dead_code)]
use super::*;
use crate::error::{Result, error};
use crate::memory::{Buffer, Pool};
use crate::queue::{Engine, Queue};
use std::sync::Arc;
pub enum Effort {
    Estimate,
    Measure,
}
pub struct Variant;
pub struct Plan;
pub struct Catalog;
pub struct Sizes {
    pub passes: usize,
    pub input: u64,
    pub output: u64,
    pub filter: u64,
    pub window: u64,
    pub scratch: u64,
    pub scratch_in_place: u64,
}
pub struct Operand {
    pub buffer: Buffer,
    pub offset: u64,
}
pub struct Execution {
    pub operation: Operation,
    pub input: Operand,
    pub output: Operand,
    pub filter: Option<Operand>,
    pub window: Option<Operand>,
    pub scratch_pool: Option<Arc<Pool>>,
    pub batch: Option<u64>,
    pub overwrite_input: bool,
}
fn missing<T>() -> Result<T> {
    Err(error!(Unsupported, "this build has no kernel compiler"))
}
impl Problem {
    pub fn usual_variant(&self, operation: Operation, _: bool, _: bool) -> Result<Variant> {
        self.arrays(operation).map(|_| Variant)
    }
}
impl Catalog {
    pub fn new(_: &Arc<Engine>, _: usize) -> Arc<Self> {
        Arc::new(Self)
    }
    pub fn clear(&self) {}
    pub fn plan(&self, _: Problem, _: Effort, _: &[Variant]) -> Result<Arc<Plan>> {
        missing()
    }
}
impl Plan {
    pub fn sizes(&self, _: &Catalog, _: Operation) -> Result<Sizes> {
        missing()
    }
    pub fn describe(&self, _: &Catalog, _: Operation) -> Result<String> {
        missing()
    }
}
impl Execution {
    pub fn enqueue(&self, _: &Plan, _: &Catalog, _: &Queue) -> Result<()> {
        missing()
    }
}
