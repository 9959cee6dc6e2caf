//! Kernels as CUDA's functions, and tables as its allocations.

use std::sync::Arc;
use std::time::Duration;

use kestrelfft_compiler::kernel::Module;
use kestrelfft_compiler::problem::Problem;

use crate::cuda::{Allocation, Function, OwnStream, Runtime, Work};
use crate::error::Result;
use crate::log::Log;
use crate::transform::arguments::{Arguments, Memory, Span};
use crate::transform::back_end::{BackEnd, KeyPrefixes, TableWork, TestBed};
use crate::transform::cache::Weight;
use crate::transform::compiled::{Code, Constants, Run};
use crate::transform::statistics::Statistics;
use crate::vulkan::{Location, Properties};

/// More than the host takes to launch a kernel.
const LAUNCH_TIME: Duration = Duration::from_micros(8);

impl Constants for Allocation {
    fn address(&self) -> u64 {
        self.address
    }

    fn weight(&self) -> Weight {
        Weight { id: self.address as usize, bytes: self.bytes }
    }
}

impl BackEnd for Arc<Runtime> {
    fn properties(&self) -> &Properties {
        &self.gpu.properties
    }

    fn log(&self) -> &Log {
        &self.log
    }

    fn key_prefixes(&self) -> KeyPrefixes {
        let (Properties { name, driver, .. }, (major, minor)) = (&self.gpu.properties, self.gpu.capability);
        KeyPrefixes { choice: format!("cuda-choice {name}"), code: format!("cuda-code {major}.{minor} {driver}") }
    }

    fn ensure_alive(&self) -> Result<()> {
        self.context.ensure_alive()
    }

    fn counts_ledger_as_scratch(&self) -> bool {
        true
    }

    fn when_memory_runs_out(&self, shrink_caches: Box<dyn Fn() + Send + Sync>) {
        Runtime::when_memory_runs_out(self, shrink_caches);
    }

    fn emit(&self, module: &Module) -> Vec<u8> {
        (module.ptx() + "\0").into()
    }

    fn machine_code(&self, _: &Module, source: &[u8]) -> Result<Vec<u8>> {
        Function::machine_code(&self.context, source)
    }

    fn load(&self, module: &Module, source: &[u8], saved: Option<&[u8]>) -> Result<Code> {
        let load = |code: &[u8]| Function::load(&self.context, code, module);
        // Saved code only spares time, so a driver that refuses it compiles anew.
        Ok(Arc::new(
            saved.and_then(|code| load(code).ok()).map_or_else(|| load(&self.machine_code(module, source)?), Ok)?,
        ))
    }

    fn statistics(&self, code: &Code) -> Result<Statistics> {
        code.downcast_ref::<Function>().expect("this back end loaded it").statistics().map(Statistics)
    }

    fn collect(&self) -> Result<()> {
        Runtime::collect(self);
        Ok(())
    }

    fn probe_tables(&self, bytes: u64) -> Result<()> {
        self.probe(bytes)
    }

    fn upload_table(&self, bytes: &[u8]) -> Result<Arc<dyn Constants>> {
        Ok(Arc::new(self.filled(bytes, bytes.len() as u64)?))
    }

    fn compute_table(&self, bytes: u64, jobs: &[TableWork]) -> Result<Arc<dyn Constants>> {
        let (table, own, mut scratch) =
            (self.allocate(Location::Device, bytes)?, OwnStream::new(&self.context)?, Vec::new());
        let work = Work::begin(self, &own.stream)?;
        for job in jobs {
            let take = |bytes: u64| {
                scratch.push(self.allocate(Location::Device, bytes)?);
                Ok(Span::of_table(&scratch[scratch.len() - 1]))
            };
            let arguments =
                job.arguments(Span { address: table.address + job.offset, bytes: bytes - job.offset }, take)?;
            job.executable.runs(0, job.items).try_for_each(|run| arguments.launch(&work, job.problem, run))?;
        }
        work.finish()?;
        Ok(Arc::new(table))
    }

    fn test_bed<'a>(
        &'a self,
        problem: &'a Problem,
        sizes: &Arguments<u64>,
        noise: &[u8],
    ) -> Result<Box<dyn TestBed + 'a>> {
        let mut allocations = Vec::new();
        let arguments = sizes.try_map(|&bytes| {
            allocations.push(self.filled(noise, bytes)?);
            Ok(Span { address: allocations[allocations.len() - 1].address, bytes })
        })?;
        Ok(Box::new(Bed {
            runtime: self,
            problem,
            own: OwnStream::new(&self.context)?,
            arguments,
            _allocations: allocations,
        }))
    }
}

impl Runtime {
    /// Device memory that holds copies of `pattern` by the time that this returns.
    fn filled(&self, pattern: &[u8], bytes: u64) -> Result<Allocation> {
        let (memory, mut done) = (self.allocate(Location::Device, bytes)?, pattern.len() as u64);
        if bytes > 0 {
            let own = OwnStream::new(&self.context)?;
            let work = Work::begin(self, &own.stream)?;
            work.upload(pattern, &memory)?;
            while done < bytes {
                work.copy(memory.address, memory.address + done, done.min(bytes - done))?;
                done *= 2;
            }
            work.finish()?;
        }
        Ok(memory)
    }
}

struct Bed<'a> {
    runtime: &'a Runtime,
    problem: &'a Problem,
    own: OwnStream,
    arguments: Arguments<Span>,
    _allocations: Vec<Allocation>,
}

impl TestBed for Bed<'_> {
    fn run(&self, run: Run, repeats: usize) -> Result<f64> {
        let work = Work::begin(self.runtime, &self.own.stream)?;
        let launch = |_| self.arguments.launch(&work, self.problem, run);
        let time =
            work.time(LAUNCH_TIME * (repeats * run.kernels.len()) as u32, || (0..repeats).try_for_each(launch))?;
        Ok(time.as_secs_f64() * 1e6)
    }
}
