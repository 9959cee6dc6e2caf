//! Kernels as pipelines, and tables as buffers.

use std::sync::Arc;

use kestrelfft_compiler::kernel::Module;
use kestrelfft_compiler::problem::Problem;

use crate::error::Result;
use crate::log::Log;
use crate::memory::{Buffer, Region};
use crate::queue::{Bounds, Command, Engine, Queue, Workspace};
use crate::transform::arguments::Arguments;
use crate::transform::back_end::{BackEnd, KeyPrefixes, TableWork, TestBed};
use crate::transform::compiled::{Code, Constants, Run};
use crate::transform::statistics::Statistics;
use crate::vulkan::{Pipeline, Properties, Wishes};

impl BackEnd for Arc<Engine> {
    fn properties(&self) -> &Properties {
        &self.gpu.properties
    }

    fn log(&self) -> &Log {
        self.gpu.log()
    }

    fn key_prefixes(&self) -> KeyPrefixes {
        let Properties { vendor_id, model_id, pipeline_uuid, .. } = self.gpu.properties;
        let (model, driver) = (format!("{vendor_id:x}:{model_id:x}"), u128::from_be_bytes(pipeline_uuid));
        KeyPrefixes { choice: format!("choice {model}"), code: format!("code {model} {driver:032x}") }
    }

    fn ensure_alive(&self) -> Result<()> {
        self.gpu.ensure_alive()
    }

    /// A plan that needed no scratch in an earlier release must still run with none.
    fn counts_ledger_as_scratch(&self) -> bool {
        false
    }

    fn when_memory_runs_out(&self, shrink_caches: Box<dyn Fn() + Send + Sync>) {
        Engine::when_memory_runs_out(self, shrink_caches);
    }

    fn emit(&self, module: &Module) -> Vec<u8> {
        module.spirv().iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn machine_code(&self, module: &Module, source: &[u8]) -> Result<Vec<u8>> {
        Pipeline::code(&self.gpu, source, wishes(module))
    }

    fn load(&self, module: &Module, source: &[u8], saved: Option<&[u8]>) -> Result<Code> {
        Ok(Arc::new(Pipeline::load(&self.gpu, source, wishes(module), saved)?))
    }

    fn statistics(&self, code: &Code) -> Result<Statistics> {
        code.downcast_ref::<Pipeline>().expect("this back end loaded it").statistics().map(Statistics)
    }

    fn collect(&self) -> Result<()> {
        self.free_destroyed_pipelines()
    }

    fn probe_tables(&self, bytes: u64) -> Result<()> {
        Engine::probe_tables(self, bytes)
    }

    fn upload_table(&self, bytes: &[u8]) -> Result<Arc<dyn Constants>> {
        Ok(Arc::new(Engine::upload_table(self, bytes)?))
    }

    fn compute_table(&self, bytes: u64, jobs: &[TableWork]) -> Result<Arc<dyn Constants>> {
        let (table, mut command) = (self.table_memory(bytes)?, Command::default());
        for job in jobs {
            // Scratch could make the tables wait for one of the caller's queues.
            let take = |bytes: u64| Ok(command.hold(self.table_memory(bytes)?));
            let arguments = job.arguments(table.region().slice(job.offset, bytes - job.offset), take)?;
            for run in job.executable.runs(0, job.items) {
                arguments.dispatch(&mut command, (self, &mut Workspace::Own(None)), job.problem, run)?;
            }
        }
        command.keep(Arc::new((table.clone(), Vec::from_iter(jobs.iter().map(|job| job.executable.clone())))));
        self.start_on_tables(command)?;
        Ok(Arc::new(table))
    }

    fn test_bed<'a>(
        &'a self,
        problem: &'a Problem,
        sizes: &Arguments<u64>,
        noise: &[u8],
    ) -> Result<Box<dyn TestBed + 'a>> {
        let queue = Queue::new(self, Bounds { max_commands: u64::MAX, max_bytes: u64::MAX, blocking: true })?;
        let mut buffers = Vec::new();
        let arguments = sizes.try_map(|&bytes| {
            let buffer = queue.workspace().take_one(self, bytes)?;
            queue.fill(&buffer, noise)?;
            buffers.push(buffer.clone());
            Ok(buffer.region())
        })?;
        Ok(Box::new(Bed { problem, queue, arguments, _buffers: buffers }))
    }
}

fn wishes(module: &Module) -> Wishes {
    Wishes { subgroup_size: module.subgroup_size(), statistics: module.spec.has_statistics }
}

struct Bed<'a> {
    problem: &'a Problem,
    queue: Queue,
    arguments: Arguments<Region>,
    _buffers: Vec<Buffer>,
}

impl TestBed for Bed<'_> {
    fn run(&self, run: Run, repeats: usize) -> Result<f64> {
        let mut command = Command::default();
        for _ in 0..repeats {
            let spare = (self.queue.engine(), &mut self.queue.workspace());
            self.arguments.dispatch(&mut command, spare, self.problem, run)?;
        }
        let start = self.queue.mark()?;
        self.queue.admit(0)?.record(command)?;
        Ok(self.queue.elapsed_ns(start, self.queue.mark()?)? as f64 / 1e3)
    }
}
