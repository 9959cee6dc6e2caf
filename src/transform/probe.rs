//! What the tool and the survey learn of a device's kernels, without a plan of the caller's.

use kestrelfft_compiler::descriptor::Descriptor;
use kestrelfft_compiler::kernel::{self, ModuleSpec};
use kestrelfft_compiler::planner::{Candidate, Variant};
use kestrelfft_compiler::problem::{Operation, Problem};
use kestrelfft_compiler::target::Target;

use super::blob::Records;
use super::catalog::Catalog;
use super::learned::table_key;
use super::measure::{self, Times};
use super::plan::Effort;
use super::statistics::Statistics;
use crate::error::Result;

pub struct KernelReport {
    pub threads: u32,
    /// The size that it asks for.
    pub subgroup_size: Option<u32>,
    pub shared_bytes: u64,
    pub live_registers: u32,
    /// The most of those that its table expects to fit.
    pub most_live: u32,
    /// SPIR-V or PTX.
    pub source: Vec<u8>,
    pub statistics: Statistics,
}

impl Catalog {
    pub fn time_all(&self, problem: &Problem, candidates: &[Candidate]) -> Result<Times> {
        let on_device = |table, precision| self.long_table(table, precision);
        measure::time_all((&self.kernels, &on_device), &self.target(), problem, candidates)
    }

    /// The recipe of a plan's operation, and its kernels. The driver compiles those only if `statistics` are wanted.
    pub fn report(
        &self,
        (descriptor, effort): (Descriptor, Effort),
        (operation, in_place): (Operation, bool),
        statistics: bool,
    ) -> Result<(String, Vec<KernelReport>)> {
        let plan = self.plan(descriptor, effort, |_| Ok(Vec::new()))?;
        let problem = plan.problem(operation)?;
        let passes = self.passes(&plan, &Variant { in_place, ..Variant::usual(operation) }.settled(problem))?;
        let kernels = passes.modules().map(|module| self.report_module(module, statistics));
        Ok((self.describe(&plan, problem)?.1, kernels.collect::<Result<_>>()?))
    }

    pub fn report_module(&self, spec: &ModuleSpec, has_statistics: bool) -> Result<KernelReport> {
        let (spec, back_end) = (ModuleSpec { has_statistics, ..spec.clone() }, &self.kernels.back_end);
        let module = kernel::compile(&spec);
        let statistics = has_statistics.then(|| back_end.statistics(&self.kernels.load(&module)?)).transpose()?;
        Ok(KernelReport {
            threads: module.threads(),
            subgroup_size: module.subgroup_size(),
            shared_bytes: module.shared_bytes(),
            live_registers: module.live_registers(),
            most_live: self.target().most_live(module.threads()),
            source: back_end.emit(&module),
            statistics: statistics.unwrap_or_default(),
        })
    }

    /// How tuning blobs name the model of GPU.
    pub fn model(&self) -> String {
        self.kernels.back_end.key_prefixes().choice
    }
}

/// A tuning blob that gives a `model` of GPU the fitted table of `target`.
pub fn blob_of_table(model: &str, target: &Target) -> Result<Vec<u8>> {
    Records([(table_key(model), target.fitted().into())].into()).encode_with(&Records::default())
}
