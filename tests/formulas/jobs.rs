//! Whole jobs, judged as by `kestrelfft check`, which also replays a random one.

use kestrelfft_verify::Precision;
use kestrelfft_verify::cases::{JobName, job_names, problem};
use kestrelfft_verify::job::{Answer, Array, Edge, Frames, Job, Memory, Model, Number};
use kestrelfft_verify::trial::{JobVerdict, WatchedDevice, check_job, check_job_plan, job_builder, smallest_limits};

use crate::harness::{assert_none, complex, open, real};
use crate::on_each_device;
use crate::support::linked::linked;
use crate::support::tables::use_table;

pub fn check_all(device: &WatchedDevice, jobs: impl IntoIterator<Item = (String, Job)>) -> Vec<JobVerdict> {
    let verdicts = Vec::from_iter(jobs.into_iter().map(|(name, job)| check_job(device, name, job)));
    assert_none(verdicts.iter().filter(|verdict| verdict.outcome.is_err()).map(ToString::to_string));
    verdicts
}

fn random(count: usize, seed: u64, points: &[usize]) -> impl Iterator<Item = (String, Job)> {
    job_names(count, seed, points).into_iter().map(|name| (name.to_string(), name.job()))
}

#[track_caller]
pub fn assert_some_recipe_has(verdicts: &[JobVerdict], words: &[&str]) {
    for word in words {
        assert!(verdicts.iter().any(|verdict| verdict.recipe.as_ref().unwrap().contains(word)), "no plan has {word}");
    }
}

#[test]
fn random_jobs() {
    let verdicts = check_all(&open(|builder| builder), random(80, 1, &[1 << 7, 1 << 10]));
    assert_some_recipe_has(&verdicts, &["rader", "bluestein", "halves"]);
}

/// Here these sizes take several passes, and integers have 32 bits.
#[test]
fn random_jobs_on_a_small_device() {
    let long_sums = [16, 111].map(|index| JobName { seed: 2, index, points: 1 << 17 });
    let jobs = random(40, 2, &[1 << 9, 1 << 15]).chain(long_sums.map(|name| (name.to_string(), name.job())));
    let verdicts = check_all(&open(smallest_limits), jobs);
    assert_some_recipe_has(&verdicts, &["split(", "shares="]);
}

/// These tables have the planner generate kernels in order to count their registers, and formulas take fewer points.
#[test]
fn random_jobs_under_other_tables() {
    let wide_outputs = [44, 112].map(|index| JobName { seed: 0, index, points: 1 << 9 });
    for (seed, family) in (3..).zip(["intel-xe", "mali"]) {
        let device = open(|builder| builder);
        use_table(&device, family);
        let jobs = random(15, seed, &[1 << 9, 1 << 12]).chain(wide_outputs.map(|name| (name.to_string(), name.job())));
        check_all(&device, jobs);
    }
}

pub fn job(transform: &str, [load, middle, store]: [&str; 3], arrays: Vec<Array>) -> Job {
    let [load, middle, store] = [load, middle, store].map(|text| (!text.is_empty()).then(|| text.into()));
    let mut job = Job { load, middle, store, ..Job::new(problem(&transform.replace("map", "c2c"))) };
    job.problem.axes.retain(|_| !transform.starts_with("map"));
    job.arrays.extend(arrays);
    job
}

fn shared(name: &str) -> Array {
    Array { broadcast: vec![0], ..Array::new(name) }
}

fn usual_jobs() -> Vec<(&'static str, Job)> {
    let mut spectrogram =
        job("r2c:f32:256:batch=21", ["x * window / 32768", "", "10 * log10(abs2(x) + floor)"], vec![shared("window")]);
    spectrogram.arrays[Job::INPUT].format = Some(real(Number::I16));
    spectrogram.scalars.push(("floor".into(), 1e-10));
    let centred = Frames { axis: 1, length: 1280, frame_axis: 0, hop: 64, start: -128, edge: Edge::Reflect };
    spectrogram.input_frames.push(centred);

    let mut synthesis =
        job("r2c:f32:256:batch=21:inverse", ["", "", "overlap_add(x * w) / overlap_add(w * w)"], vec![shared("w")]);
    synthesis.output_frames.push(Frames { edge: Edge::Zero, ..centred });

    let phase = "kx = freq(1) * dk; ky = freq(0) * dk\nx * exp(1j * f64(dz * sqrt(k0*k0 - kx*kx - ky*ky + 0j)))";
    let mut propagation = job("c2c:f32:24x40:convolve", ["", phase, ""], Vec::new());
    propagation.scalars.extend([("dk", 0.5), ("dz", 1e3), ("k0", 100.0)].map(|(name, value)| (name.into(), value)));

    let mut spectrometer = job("c2c:f32:64:batch=3001", ["", "", "10 * log10(mean(abs2(x), 0))"], Vec::new());
    spectrometer.arrays[Job::INPUT].format = Some(complex(Number::I8));

    let spectrum = |name| Array { format: Some(complex(Number::F32)), ..shared(name) };
    let gates = vec![Array::new("before"), spectrum("response"), Array::new("after")];
    let mut gated = job("r2c:f32:128:batch=6:convolve", ["x * before", "x * response", "x * after"], gates);
    gated.arrays[Job::INPUT].layout.extent = vec![0, 64];

    let mut derivative =
        job("r2c:f32:45:batch=3:convolve", ["", "x * 1j * freq(1) * (2 * pi / period)", ""], Vec::new());
    derivative.scalars.push(("period".into(), 3.5));

    let coils = Array { format: Some(complex(Number::F32)), ..Array::new("coil") };
    let mut transpose = Job::map(Precision::F32, &[131, 259]);
    transpose.arrays[Job::INPUT].format = Some(real(Number::U8));
    transpose.arrays[Job::OUTPUT].layout.strides = vec![1, 131];
    vec![
        ("a spectrogram", spectrogram),
        ("its inverse", synthesis),
        ("pulses", job("c2c:f32:96:batch=4:convolve", ["", "x * conj(pulse)", "abs(x)"], vec![spectrum("pulse")])),
        ("a gated convolution", gated),
        ("a derivative", derivative),
        ("propagation", propagation),
        ("a spectrometer", spectrometer),
        ("a sum over coils", job("c2c:f32:12x20:batch=8:inverse", ["", "", "sum(x * conj(coil), 0)"], vec![coils])),
        (
            "two outputs",
            job("c2c:f32:60:batch=5", ["", "", "phase = angle(x)\nout += abs2(x)"], vec![Array::new("phase")]),
        ),
        ("a long sum", job("map:f32:3x40001", ["", "", "sqrt(sum(x * x, 1))"], Vec::new())),
        ("many short sums", job("map:f32:3x40001", ["", "", "sum(x, 0)"], Vec::new())),
        ("a transpose", transpose),
    ]
}

fn the_usual_jobs(device: &WatchedDevice) {
    for (name, job) in usual_jobs() {
        let model = Model::executed(&job).unwrap();
        assert!(Answer::new(&model, &Memory::new(&model)).is_telling(), "{name}");
    }
    check_all(device, usual_jobs().into_iter().map(|(name, job)| (name.into(), job)));
}

on_each_device!(the_usual_jobs);

#[test]
fn the_manuals_recipes_are_among_the_usual_jobs() {
    let manual = include_str!("../../docs/formulas.md");
    let recipes = manual.split("\n## ").find(|section| section.starts_with("Recipes")).unwrap();
    let jobs = usual_jobs();
    let tested = Vec::from_iter(jobs.iter().flat_map(|(_, job)| job.formulas()));
    let blocks = recipes.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix('\n'));
    let lines = Vec::from_iter(blocks.flat_map(str::lines).map(|line| line.split_at("middle  ".len())));
    assert!(lines.len() > 5);
    for (place, line) in lines {
        let is_it = |&(own, text): &(&str, &str)| own.starts_with(place.trim()) && text.lines().any(|own| own == line);
        assert!(tested.iter().any(is_it), "{place}{line}");
    }
}

#[test]
fn each_method_of_a_long_axis_takes_all_three_formulas_in_slices() {
    let formulas = ["x * a + index(1) % 3", "x / (2 + abs(freq(1)) + index(0))", "b = x * index(0); x - a"];
    let jobs = ["c2c:f32:8192", "c2c:f32:4099", "r2c:f32:12000", "r2c:f64:4801"].map(|transform| {
        let format = Some(complex(Number::F32));
        let arrays = vec![Array::new("a"), Array { format, ..Array::new("b") }];
        (transform.into(), Job { sliced: true, ..job(&format!("{transform}:batch=5:convolve"), formulas, arrays) })
    });
    assert!(check_all(&open(smallest_limits), jobs).iter().all(|verdict| verdict.was_sliced));
}

#[test]
fn a_relay_takes_all_three_formulas() {
    let device = open(|builder| builder.max_shared_bytes(16384).max_threads(128));
    let formulas = ["x * a + index(1) % 3", "x / (2 + abs(freq(1)) + index(0))", "b = x * index(0); x - a"];
    let jobs = ["c2c:f32:16384:convolve", "r2c:f32:120x128:convolve"].map(|transform| {
        let arrays = vec![Array::new("a"), Array { format: Some(complex(Number::F32)), ..Array::new("b") }];
        (transform.into(), job(&linked(&device, transform, "relay").to_string(), formulas, arrays))
    });
    check_all(&device, jobs).chunks(1).for_each(|verdict| assert_some_recipe_has(verdict, &["relay"]));
}

#[test]
fn an_empty_batch_touches_nothing() {
    let formulas = ["x * a", "", "abs(x)"];
    let jobs = ["c2c:f32:8:batch=0", "map:f32:8:batch=0"]
        .map(|text| (text.into(), job(text, formulas, vec![Array::new("a")])));
    check_all(&open(|builder| builder), jobs);
}

#[test]
fn the_plan_of_a_slightly_different_job_does_not_pass() {
    let device = open(|builder| builder);
    for (transform, checked, planned, fault) in [
        ("c2c:f32:60:batch=5", ["x * index(1)", "", ""], ["x * abs(freq(1))", "", ""], "numbers of out are wrong"),
        ("map:f32:99", ["", "", "exp(x)"], ["", "", "exp(x) * 1.000002"], "numbers of out are wrong"),
        ("map:f64:99", ["", "", "x / 3"], ["", "", "f32(x) / 3"], "numbers of out are wrong"),
        ("map:f32:9x9", ["", "", "sum(x, 0)"], ["", "", "sum(x * (index(0) < 8), 0)"], "numbers of out are wrong"),
        ("map:f32:9x9", ["", "", "x"], ["", "", "sum(x, 0)"], "bytes of out"),
    ] {
        let plan = job_builder(&job(transform, planned, Vec::new())).build(&device).unwrap();
        let failure = check_job_plan(&device, &plan, &job(transform, checked, Vec::new())).unwrap_err();
        assert!(failure.to_string().contains(fault), "{checked:?}: {failure}");
    }
}
