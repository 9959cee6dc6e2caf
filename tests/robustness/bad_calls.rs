//! Every export, with each argument in turn made wrong. The headers say which exports and arguments there are.

use std::collections::BTreeMap;

use ash::vk::{self, Handle as _};

use crate::fixture::{CudaFixture, Fixture, Memory, Surroundings, plain_pointee};
use crate::formula_desc::WRONG_FORMATS;
use crate::sizes::MemoryCap;
use crate::support::header::{self, CUDA_HEADER, Declaration, HEADER, Item, VULKAN_HEADER};
use crate::support::*;

/// All parameters are integers or pointers, which 64-bit systems pass alike, and a callee ignores those beyond its own.
type Export = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> kfft_status;

macro_rules! exports {
    ($($name:ident)*) => { BTreeMap::from([$((stringify!($name), $name as *const ())),*]) };
}

fn exports() -> BTreeMap<&'static str, *const ()> {
    exports! {
        kfft_device_list kfft_device_create kfft_device_get_info kfft_device_finish kfft_device_trim kfft_device_release
        kfft_device_shutdown kfft_device_export_tuning kfft_device_import_tuning
        kfft_pool_create kfft_pool_get_stats kfft_pool_set_retention kfft_pool_reserve kfft_pool_trim kfft_pool_release
        kfft_buffer_create kfft_buffer_create_shaped kfft_buffer_view kfft_buffer_get_info kfft_buffer_commit
        kfft_buffer_map kfft_buffer_get_address kfft_buffer_release kfft_buffer_export kfft_buffer_import
        kfft_buffer_import_host kfft_buffer_get_cuda_pointer
        kfft_queue_create kfft_queue_submit kfft_queue_wait kfft_queue_wait_for kfft_queue_finish kfft_queue_flush
        kfft_queue_get_load kfft_queue_set_deadline kfft_queue_mark kfft_queue_elapsed kfft_queue_release
        kfft_queue_write kfft_queue_read kfft_queue_copy kfft_queue_fill kfft_queue_fill_from kfft_queue_fft
        kfft_queue_convolve kfft_queue_execute kfft_queue_dispatch kfft_queue_signal_semaphore kfft_queue_wait_semaphore
        kfft_queue_give_to_cuda kfft_queue_take_from_cuda
        kfft_plan_create kfft_plan_create_1d kfft_plan_create_2d kfft_plan_create_3d kfft_plan_get_info
        kfft_plan_get_array_info kfft_plan_describe kfft_plan_release
        kfft_host_fft kfft_host_execute kfft_host_prepare
        kfft_kernel_create kfft_kernel_get_info kfft_kernel_release
        kfft_semaphore_create kfft_semaphore_export kfft_semaphore_import kfft_semaphore_get_value kfft_semaphore_signal
        kfft_semaphore_export_handle kfft_semaphore_import_handle kfft_semaphore_wait kfft_semaphore_release
        kfft_vulkan_get_features kfft_vulkan_get_extensions kfft_vulkan_adopt kfft_vulkan_get_device
        kfft_vulkan_use_queue kfft_vulkan_wrap_buffer kfft_vulkan_get_buffer kfft_vulkan_wrap_semaphore
        kfft_vulkan_get_semaphore kfft_execution_create kfft_execution_record kfft_execution_release
        kfft_cuda_device_list kfft_cuda_device_current kfft_cuda_device_create kfft_cuda_device_get_context
        kfft_cuda_fft kfft_cuda_execute kfft_cuda_allocate kfft_cuda_free kfft_cuda_copy kfft_cuda_synchronize
    }
}

/// They take nothing that can be wrong.
const INFALLIBLE: [&str; 5] =
    ["kfft_process_status", "kfft_version", "kfft_status_name", "kfft_last_error", "kfft_now"];

/// Their valid call needs more than every device has, so `tests/interop` makes it, or `tests/windows`.
const NEED_MORE: [&str; 7] = [
    "kfft_semaphore_export",
    "kfft_semaphore_import",
    "kfft_semaphore_export_handle",
    "kfft_semaphore_import_handle",
    "kfft_buffer_get_cuda_pointer",
    "kfft_queue_give_to_cuda",
    "kfft_queue_take_from_cuda",
];

const HUGE: [u64; 3] = [u64::MAX, 1 << 63, 1 << 47];
const UNKNOWN: [u64; 3] = [99, -7i64 as u64, i32::MIN as u64];

/// The values of a parameter that must be refused.
fn wrong_values(function: &str, Item { kind, name }: &Item) -> Vec<u64> {
    match (kind.as_str(), name.as_str()) {
        (_, "user" | "stream" | "usage" | "timeout_ns" | "deadline_ns" | "keep_bytes") | ("uint32_t", "capacity") => {
            vec![]
        }
        ("void*", "context") => vec![],
        (_, "input" | "output" | "info") if function == "kfft_host_prepare" => vec![],
        (_, "pointer") if function == "kfft_cuda_free" => vec![1, u64::MAX],
        (_, "bytes") if function == "kfft_pool_set_retention" => vec![],
        (_, "desc") if !["const kfft_plan_desc*", "const kfft_kernel_desc*"].contains(&kind.as_str()) => vec![],
        ("uint64_t*", "ticket" | "commands" | "bytes" | "needed") | ("int64_t*", "strides") => vec![],
        // Any length that memory could have would make the pointer a lie, and any value that it could reach is valid.
        ("uint64_t", "size" | "capacity") => HUGE[..2].into(),
        ("uint64_t", "value") => HUGE[..1].into(),
        ("uint64_t", "batch") => HUGE[..2].into(),
        ("uint64_t", _) => HUGE.into(),
        ("uint32_t", _) => vec![1 << 31, u32::MAX.into()],
        ("int32_t", "fd") => vec![-1i64 as u64, i32::MAX as u64],
        ("int32_t", _) => UNKNOWN.into(),
        _ => vec![0],
    }
}

#[derive(Debug, Default)]
struct Tally {
    exports: usize,
    refused: usize,
    /// Calls with extreme fields, which need only return.
    extremes: usize,
}

struct Trial<'a> {
    declaration: &'a Declaration,
    function: Export,
    values: Vec<u64>,
    /// Behind the pointers to structs and results, whose values are made anew for each call.
    pointees: Vec<Option<Memory>>,
    /// Of each type: a live handle, and a released one.
    handles: Vec<(&'static str, u64, u64)>,
    refused: usize,
    extremes: usize,
}

impl<'a> Trial<'a> {
    /// A parameter gets its `value`, or without one points to its `pointee`.
    fn new(
        declaration: &'a Declaration,
        handles: Vec<(&'static str, u64, u64)>,
        value: impl Fn(&Item) -> Option<u64>,
        pointee: impl Fn(&Item) -> Memory,
    ) -> Self {
        let Declaration { name, items } = declaration;
        let function = exports().remove(name.as_str()).unwrap_or_else(|| panic!("the test lacks {name}"));
        Self {
            declaration,
            // SAFETY: see the type.
            function: unsafe { std::mem::transmute::<*const (), Export>(function) },
            values: items.iter().map(|item| value(item).unwrap_or(0)).collect(),
            pointees: items.iter().map(|item| value(item).is_none().then(|| pointee(item))).collect(),
            handles,
            refused: 0,
            extremes: 0,
        }
    }

    /// Makes every bad call, and then the valid one.
    fn run(mut self, structs: &[Declaration], tally: &mut Tally) {
        let Declaration { name, items } = self.declaration;
        for (index, item) in items.iter().enumerate() {
            self.spoil_parameter(index);
            let structure =
                structs.iter().find(|one| item.kind.trim_start_matches("const ") == format!("{}*", one.name));
            structure.into_iter().for_each(|structure| self.spoil_struct(index, structure));
        }
        let valid = self.call(0, |_, _| ());
        assert!(valid.is_ok() || NEED_MORE.contains(&name.as_str()), "{name}: {valid:?}");
        tally.exports += 1;
        tally.refused += self.refused;
        tally.extremes += self.extremes;
    }

    /// Calls with parameter `index` changed, in its value or in the bytes that it points to.
    fn call(&self, index: usize, change: impl FnOnce(&mut u64, &mut [u8])) -> Result<()> {
        let (mut values, mut pointees) = ([0; 8], self.pointees.clone());
        for (position, pointee) in pointees.iter_mut().enumerate() {
            values[position] = pointee.as_mut().map_or(self.values[position], |memory| memory.as_mut_ptr() as u64);
        }
        let memory = pointees[index].as_deref_mut().unwrap_or_default();
        // SAFETY: any words may be written as bytes.
        change(&mut values[index], unsafe { memory.align_to_mut().1 });
        // Another failure's sentence, which a refusal must replace.
        let marker = Error::check(kfft_pool_release(std::ptr::without_provenance_mut(0x77))).unwrap_err();
        let [a, b, c, d, e, f, g, h] = values;
        // SAFETY: every pointer is NULL, a handle, or addresses as much as the call may touch.
        let outcome = Error::check(unsafe { (self.function)(a, b, c, d, e, f, g, h) });
        let last = self.declaration.items.len() - 1;
        let made = pointees[last].as_ref().filter(|_| self.declaration.items[last].name == "out" && values[last] != 0);
        match &outcome {
            Err(failure) => {
                assert!(
                    *failure != marker && failure.sentence().len() > 8 && failure.status() != Status::Internal,
                    "{failure:?}"
                );
                assert!(made.is_none_or(|out| out[0] == 0), "{} left its result set", self.declaration.name);
            }
            Ok(()) if self.declaration.items[last].kind == "kfft_device**" => {
                Error::check(kfft_device_release(made.unwrap()[0] as *mut _)).unwrap();
            }
            Ok(()) => {}
        }
        outcome
    }

    fn refuse(&mut self, index: usize, what: String, status: Option<Status>, change: impl FnOnce(&mut u64, &mut [u8])) {
        let context = format!("{} with {} {what}", self.declaration.name, self.declaration.items[index].name);
        let failure = self.call(index, change).expect_err(&context);
        assert!(status.is_none_or(|status| status == failure.status()), "{context}: {failure:?}");
        self.refused += 1;
    }

    /// Stale, wrong-typed and made-up ones, if `kind` is a handle's.
    fn wrong_handles(&self, kind: &str) -> Option<Vec<u64>> {
        let (_, _, stale) = self.handles.iter().find(|(handle, ..)| *handle == kind)?;
        let others = self.handles.iter().filter(|(handle, ..)| *handle != kind).map(|&(_, live, _)| live);
        Some(others.chain([*stale, 1, u64::MAX]).collect())
    }

    fn spoil_parameter(&mut self, index: usize) {
        let (function, parameter) = (self.declaration.name.as_str(), &self.declaration.items[index]);
        let takes_null = function.ends_with("_release") || function.ends_with("_shutdown");
        let (wrong, status) = match self.wrong_handles(&parameter.kind) {
            Some(wrong) => ([wrong, if takes_null { vec![] } else { vec![0] }].concat(), Some(Status::InvalidHandle)),
            None => (wrong_values(function, parameter), None),
        };
        wrong
            .into_iter()
            .for_each(|wrong| self.refuse(index, format!("{wrong:#x}"), status, |value, _| *value = wrong));
    }

    fn spoil_struct(&mut self, index: usize, structure: &Declaration) {
        let (invalid, is_input) =
            (Some(Status::InvalidArgument), self.declaration.items[index].kind.starts_with("const"));
        let set = |place: std::ops::Range<usize>, value: u64| {
            let width = place.len().min(8);
            move |_: &mut u64, bytes: &mut [u8]| {
                bytes[place.start..][..width].copy_from_slice(&value.to_le_bytes()[..width])
            }
        };
        for size in [0, 3, 4097, u32::MAX.into()] {
            self.refuse(index, format!("of size {size}"), invalid, set(0..4, size));
        }
        if !is_input {
            return;
        }
        self.refuse(index, "of a later release".into(), invalid, |value, bytes| {
            set(0..4, 4096)(value, bytes);
            bytes[4095] = 1;
        });
        for Item { kind, name } in &structure.items[1..] {
            let place = header::place(&structure.name, name).unwrap();
            let (wrong, status) = match (kind.as_str(), name.as_str()) {
                ("uint32_t", "flags" | "prepare" | "reserved" | "global_halved_axes") => (vec![1 << 31], invalid),
                ("uint32_t", _) if name.ends_with("_format") => (WRONG_FORMATS.map(u64::from).into(), invalid),
                // The valid struct has no list to count, and no split array.
                _ if name.ends_with("_count") || name.ends_with("_imag_offset") => (vec![1], invalid),
                ("int32_t" | "int32_t[]", _) if name != "fd" => (UNKNOWN.into(), invalid),
                _ => (self.wrong_handles(kind).unwrap_or_default(), None),
            };
            wrong
                .into_iter()
                .for_each(|wrong| self.refuse(index, format!("{name} {wrong:#x}"), status, set(place.clone(), wrong)));
            // These may be valid, so they need only return.
            if ["uint32_t", "uint64_t", "int64_t"].contains(&kind.trim_end_matches("[]")) {
                let extremes = [u64::MAX, i64::MAX as u64, 1 << 63, 1 << 40, 1 << 31];
                self.extremes += extremes.map(|extreme| self.call(index, set(place.clone(), extreme))).len();
            }
        }
    }
}

/// Pairs each live handle with the released one of its type.
fn paired(live: &[(&'static str, u64)], stale: &[(&str, u64)]) -> Vec<(&'static str, u64, u64)> {
    live.iter().zip(stale).map(|(&(kind, live), &(_, stale))| (kind, live, stale)).collect()
}

#[test]
fn every_export_refuses_every_wrong_argument_and_still_works() {
    let (mut application, structs) = (Application::new(), header::structs(&header::current()));
    let _cap = MemoryCap::new();
    let semaphore = application.semaphore();
    let (buffer, code) =
        (application.buffer(vk::BufferUsageFlags::TRANSFER_SRC, &[0; 65536]).raw, glsl("void main() {}"));
    let stale = Fixture::new(application.adopt(), &code).handles();
    let (declarations, mut tally) = (header::functions(&[HEADER, VULKAN_HEADER].concat()), Tally::default());
    for declaration in declarations.iter().filter(|one| !INFALLIBLE.contains(&one.name.as_str())) {
        let (fixture, commands) = (Fixture::new(application.adopt(), &code), application.begin());
        application.described(|described| {
            let mut native = described.to_raw();
            native.lock_queue = Some(raw::ignore_queue);
            native.unlock_queue = native.lock_queue;
            let around = Surroundings { native, buffer, semaphore, code: code.clone() };
            let value = |item: &Item| match item.kind.as_str() {
                "VkCommandBuffer" => Some(commands.as_raw()),
                _ => fixture.value(&around, &declaration.name, item),
            };
            Trial::new(declaration, paired(&fixture.handles(), &stale), value, |item| fixture.pointee(&around, item))
                .run(&structs, &mut tally);
        });
        // The valid call may have made a handle or released one, the device's own included.
        kfft_device_shutdown(fixture.device.as_raw());
    }
    assert_eq!(tally.exports + header::functions(CUDA_HEADER).len(), exports().len());
    println!("{tally:?}");
}

/// The calls on devices, plans and host arrays of `kestrelfft.h` serve both back ends.
#[test]
fn so_does_every_export_for_cuda_on_the_stand_in() {
    take_turn();
    stand_in::alone_with(&[("FAKE_CUDA_LEAKS", "0")], || {
        let (structs, stale) = (header::structs(&header::current()), CudaFixture::new().handles());
        let mut shared = header::functions(HEADER);
        shared.retain(|one| ["kfft_device_", "kfft_plan_", "kfft_host_"].iter().any(|noun| one.name.starts_with(noun)));
        shared.retain(|one| !["kfft_device_list", "kfft_device_create"].contains(&one.name.as_str()));
        let mut tally = Tally::default();
        for declaration in header::functions(CUDA_HEADER).into_iter().chain(shared) {
            let fixture = CudaFixture::new();
            let value = |item: &Item| fixture.value(&declaration.name, item);
            Trial::new(&declaration, paired(&fixture.handles(), &stale), value, plain_pointee)
                .run(&structs, &mut tally);
            kfft_device_shutdown(fixture.device.as_raw());
        }
        println!("{tally:?}");
    });
}
