//! The calls on queues.

use super::*;
use crate::call;

impl Queue {
    pub fn write(&self, dst: &Buffer, offset: u64, bytes: &[u8]) -> Outcome<()> {
        call!(kfft_queue_write(self.raw, dst.raw, offset, bytes.as_ptr().cast(), bytes.len() as u64))
    }

    pub fn read(&self, src: &Buffer, offset: u64, len: u64) -> Outcome<Vec<u8>> {
        // Not zeros, so that a read which stores nothing cannot pass for a new buffer's.
        let mut bytes = vec![0xdb_u8; len as usize];
        call!(kfft_queue_read(self.raw, src.raw, offset, bytes.as_mut_ptr().cast(), len)).map(|()| bytes)
    }

    pub fn contents(&self, src: &Buffer) -> Vec<u8> {
        self.read(src, 0, src.len()).unwrap()
    }

    /// A new buffer that holds `bytes`.
    pub fn upload(&self, pool: &Pool, bytes: &[u8]) -> Buffer {
        let buffer = pool.buffer(bytes.len() as u64);
        self.write(&buffer, 0, bytes).unwrap();
        buffer
    }

    pub fn copy(&self, src: &Buffer, src_offset: u64, dst: &Buffer, dst_offset: u64, len: u64) -> Outcome<()> {
        check(kfft_queue_copy(self.raw, src.raw, src_offset, dst.raw, dst_offset, len))
    }

    pub fn fill(&self, dst: &Buffer, offset: u64, len: u64, pattern: &[u8]) -> Outcome<()> {
        call!(kfft_queue_fill(self.raw, dst.raw, offset, len, pattern.as_ptr().cast(), pattern.len() as u32))
    }

    /// Sets every byte of `dst`.
    pub fn set(&self, dst: &Buffer, byte: u8) -> Outcome<()> {
        self.fill(dst, 0, dst.len(), &[byte])
    }

    /// Writes one byte of `dst`: work too short to be submitted unasked, which therefore stays unfinished.
    pub fn touch(&self, dst: &Buffer) {
        self.fill(dst, 0, 1, &[0]).unwrap();
    }

    pub fn fill_from(&self, src: &Buffer, from: u64, period: u64, dst: &Buffer, to: u64, len: u64) -> Outcome<()> {
        check(kfft_queue_fill_from(self.raw, src.raw, from, period as u32, dst.raw, to, len))
    }

    pub fn fft(&self, plan: &Plan, direction: i32, input: &Buffer, output: &Buffer) -> Outcome<()> {
        check(kfft_queue_fft(self.raw, plan.raw, direction, input.raw, output.raw))
    }

    pub fn execute(
        &self,
        plan: &Plan,
        operation: i32,
        desc: &kfft_exec_desc,
        input: &Buffer,
        output: &Buffer,
    ) -> Outcome<()> {
        call!(kfft_queue_execute(self.raw, plan.raw, operation, desc, input.raw, output.raw))
    }

    pub fn submit(&self) -> Outcome<u64> {
        returned(|ticket| call!(kfft_queue_submit(self.raw, ticket)))
    }

    pub fn wait(&self, ticket: u64, timeout_ns: u64) -> Outcome<()> {
        check(kfft_queue_wait(self.raw, ticket, timeout_ns))
    }

    pub fn wait_for(&self, other: &Queue, ticket: u64) -> Outcome<()> {
        check(kfft_queue_wait_for(self.raw, other.raw, ticket))
    }

    pub fn finish(&self) -> Outcome<()> {
        self.finish_within(KFFT_FOREVER)
    }

    pub fn finish_within(&self, timeout_ns: u64) -> Outcome<()> {
        check(kfft_queue_finish(self.raw, timeout_ns))
    }

    /// The commands and bytes that were drained.
    pub fn flush(&self, timeout_ns: u64) -> Outcome<(u64, u64)> {
        returned(|(commands, bytes): &mut (u64, u64)| call!(kfft_queue_flush(self.raw, timeout_ns, commands, bytes)))
    }

    pub fn load(&self) -> Outcome<kfft_queue_load> {
        returned(|load| call!(kfft_queue_get_load(self.raw, load)))
    }

    /// The commands and bytes that are accepted and not yet complete.
    pub fn held(&self) -> (u64, u64) {
        self.load().map(|load| (load.commands, load.bytes)).unwrap()
    }

    pub fn set_deadline(&self, deadline_ns: u64) {
        check(kfft_queue_set_deadline(self.raw, deadline_ns)).unwrap();
    }

    pub fn mark(&self) -> Outcome<u64> {
        returned(|mark| call!(kfft_queue_mark(self.raw, mark)))
    }

    pub fn elapsed(&self, from: u64, to: u64) -> Outcome<u64> {
        returned(|ns| call!(kfft_queue_elapsed(self.raw, from, to, ns)))
    }
}
