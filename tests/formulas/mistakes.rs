//! A mistake in a formula or a descriptor gets its status, its position and its cause.

use crate::harness::assert_none;
use crate::support::raw::owned;
use crate::support::*;

fn transform() -> PlanBuilder {
    Plan::builder(Kind::Complex, Precision::F32, &[4, 6, 8]).axes(&[2]).prepare(Prepare::NOTHING)
}

fn map() -> PlanBuilder {
    Plan::builder(Kind::Map, Precision::F32, &[4, 6, 8]).prepare(Prepare::NOTHING)
}

/// What is wrong with the answer to a mistake, if anything.
fn fault(what: &str, outcome: Result<Plan>, words: &[&str]) -> Option<String> {
    let Err(refusal) = outcome else { return Some(format!("{what} is accepted")) };
    let is_right =
        refusal.status() == Status::InvalidArgument && words.iter().all(|word| refusal.sentence().contains(word));
    (!is_right).then(|| format!("{what} gets {:?}, {:?}, without {words:?}", refusal.status(), refusal.sentence()))
}

/// Each has a `@` just before its mistake, and some words of the cause.
const STORES: &[(&str, &str)] = &[
    ("10 * log10(abs2(x) + @flor)", "\"flor\""),
    ("t = x # a comment\n\n  t + @u", "\"u\""),
    ("(x +\n @y)", "\"y\""),
    ("t = @t + 1; x", "\"t\""),
    ("@sine(x)", "\"sine\""),
    ("@s(x)", "\"s\""),
    ("x * @sin", "\"sin\""),
    ("@", "empty"),
    ("x + @", "end"),
    ("x + @* 2", "*"),
    ("(x + 1@", ")"),
    ("x + 1@)", ")"),
    ("x @x", "x"),
    ("x @$ 2", "$"),
    ("x @^ 2", "^"),
    ("x @× 2", "×"),
    ("x * @1e", "1e"),
    ("x * @1.2.3", "1.2.3"),
    ("x * a[@0]", "..."),
    ("@sqrt(x, x)", "argument"),
    ("@where(s > 0, x)", "argument"),
    ("0 < s @< 1", "chain"),
    ("x @< 1", "complex"),
    ("s @// 2", "integer"),
    ("index(0) @% 2.0", "integer"),
    ("(s > 0) @& 1", "truth"),
    ("@~s", "truth"),
    ("@where(s, x, 0)", "truth"),
    ("@floor(x)", "complex"),
    ("@max(x, 0)", "complex"),
    ("@atan2(x, 1)", "complex"),
    ("@complex(x, 1)", "complex"),
    ("@int(x)", "complex"),
    ("@log1p(x)", "complex"),
    ("x * index(@3)", "3"),
    ("x * freq(@-4)", "-4"),
    ("x * size(@s)", "axis"),
    ("@s = 1; x", "\"s\""),
    ("@pi = 3; x", "\"pi\""),
    ("@t += 1; x", "\"t\""),
    ("@a = x; x", "complex"),
    ("sum(x, 0, @0)", "twice"),
    ("sum(x, 0) + @sum(x, 1)", "other axes"),
    ("@sum(sum(x, 0), 0)", "another in it"),
    ("sum(x, 0) + @x", "each term"),
    ("sum(x, 0) * @index(0)", "inside the sum"),
    ("@overlap_add(x)", "output_frames"),
];

#[test]
fn a_mistake_in_a_formula_is_found_where_it_is() {
    type Setter = fn(PlanBuilder, &str) -> PlanBuilder;
    let others: [(&str, Setter, _); 6] = [
        ("load", PlanBuilder::load, ("x * @b", "\"b\"")),
        ("load", PlanBuilder::load, ("@sum(x, 0)", "store")),
        ("load", PlanBuilder::load, ("@a = 1; x", "store")),
        ("load", PlanBuilder::load, ("x + @out", "\"out\"")),
        ("middle", PlanBuilder::middle, ("x +\t@b", "\"b\"")),
        ("middle", PlanBuilder::middle, ("@mean(x)", "store")),
    ];
    let stores = STORES.iter().map(|&case| ("store", PlanBuilder::store as Setter, case));
    let device = TestDevice::open();
    assert_none(stores.chain(others).filter_map(|(place, set, (marked, cause))| {
        let lines = Vec::from_iter(marked.split_once('@').unwrap().0.split('\n'));
        let position = format!("{place}, line {}, column {}:", lines.len(), lines[lines.len() - 1].len() + 1);
        let builder = set(transform().array(Array::new("a")).scalar("s"), &marked.replace('@', ""));
        fault(&format!("{marked:?}"), builder.build(&device), &[&position, cause])
    }));
}

#[test]
fn a_mistake_in_a_descriptor_is_named() {
    let (a, real, complex) = (|| Array::new("a"), Format::real(Number::F32), Format::complex(Number::F32));
    let real_transform = || Plan::builder(Kind::Real, Precision::F32, &[4, 8]).axes(&[1]).prepare(Prepare::NOTHING);
    let frames = || Frames::new(2, 20).every(1, 2);
    let cases: Vec<(PlanBuilder, &[&str])> = vec![
        (transform().spectrum_format(real).store("x"), &["complex", "real"]),
        (transform().spectrum_format(real).operation(Operation::Forward), &["complex", "real"]),
        (map().signal_format(complex).spectrum_format(real).operation(Operation::Forward), &["complex", "real"]),
        (real_transform().load("x * 1j"), &["load", "complex"]),
        (real_transform().signal_format(complex).operation(Operation::Forward), &["complex"]),
        (transform().middle("x").operation(Operation::Forward), &["middle"]),
        (map().middle("x"), &["middle"]),
        (map().operation(Operation::Convolve), &["map"]),
        (transform().store("x").flags(PlanFlags::POWER), &["store", "KFFT_PLAN_POWER"]),
        (transform().middle("x").flags(PlanFlags::CORRELATE), &["middle", "KFFT_PLAN_CORRELATE"]),
        (transform().array(a()).array(a()).store("x * a"), &["\"a\""]),
        (transform().array(a()).scalar("a").store("x * a"), &["\"a\""]),
        (transform().array(Array::new("x")).store("x"), &["\"x\""]),
        (transform().array(Array::new("out")).store("x"), &["\"out\""]),
        (transform().array(Array::new("2a")).store("x"), &["\"2a\""]),
        (transform().array(Array::new("")).store("x"), &["name"]),
        (transform().scalar("pi").store("x"), &["\"pi\""]),
        (transform().array(a()).load("x * a").store("a = abs(x)"), &["\"a\"", "load"]),
        (transform().array(a().broadcast(&[0])).store("a = abs(x)"), &["\"a\""]),
        (transform().array(a().strides(&[1, 1, 1])).store("a = abs(x)"), &["\"a\"", "overlap"]),
        (transform().array(a().strides(&[isize::MAX, 1, 1])).store("x * a"), &["\"a\""]),
        (real_transform().array(a()).load("x * a").store("x * a"), &["\"a\"", "8", "5"]),
        (transform().array(a()).store("sum(x * a, 0) * a"), &["\"a\""]),
        (transform().array(a().frames(Frames::new(3, 20))).load("x * a"), &["\"a\"", "frames", "axis"]),
        (transform().array(a().frames(frames())).store("a = abs(x)"), &["\"a\"", "written"]),
        (transform().array(a().frames(Frames::new(2, 5))).store("sum(x, 0) * a"), &["\"a\"", "sum"]),
        (transform().spectrum_format(Format::split(Number::F32).imag_offset(5)).store("x"), &["overlap"]),
        (map().spectrum_extent(&[3, 0, 0]).store("sum(x, 0)"), &["crop"]),
        (Plan::builder(Kind::Map, Precision::F32, &[0, 8]).store("sum(x, 0)"), &["length 0"]),
        (Plan::builder(Kind::Complex, Precision::F32, &[8]).store("sum(x)"), &["batch"]),
        (transform().global_shape(&[3, 0, 0]).store("x * index(0)"), &["global_shape"]),
        (transform().input_frames(Frames::new(3, 20)), &["input_frames", "axis"]),
        (transform().input_frames(Frames::new(2, 0)), &["input_frames", "length"]),
        (transform().input_frames(Frames::new(1, 20).every(2, 2)), &["input_frames", "frame_axis"]),
        (map().input_frames(Frames::new(1, 20).every(1, 2)), &["input_frames", "frame_axis"]),
        (transform().input_frames(frames()).input_frames(Frames::new(2, 9)), &["input_frames", "axis"]),
        (transform().output_frames(frames().edge(Edge::Wrap)), &["output_frames", "edge"]),
        (transform().output_frames(Frames::new(2, 7).edge(Edge::Wrap)), &["output_frames", "edge"]),
        (
            transform().output_frames(Frames::new(2, 8).edge(Edge::Wrap)).store("overlap_add(x)"),
            &["edge", "overlap_add"],
        ),
        (transform().output_frames(frames()).store("x"), &["overlap_add"]),
        (transform().output_frames(frames()).store("overlap_add(x) + sum(x, 0)"), &["store", "column 18"]),
    ];
    let device = TestDevice::open();
    let cases = cases.into_iter().enumerate();
    assert_none(
        cases.filter_map(|(nth, (builder, words))| fault(&format!("case {nth}"), builder.build(&device), words)),
    );
}

#[test]
fn so_is_one_that_only_c_can_make() {
    type Change = fn(&mut kfft_plan_desc, &mut kfft_array_desc, &mut kfft_frames);
    let changes: [(Change, &str); 17] = [
        (|desc, _, _| desc.signal_format = 13, "signal_format"),
        (|desc, _, _| desc.spectrum_format = KFFT_FORMAT_COMPLEX, "spectrum_format"),
        (|desc, _, _| desc.signal_format = KFFT_FORMAT_F32 | KFFT_FORMAT_COMPLEX | KFFT_FORMAT_SPLIT, "signal_format"),
        (|desc, _, _| desc.signal_imag_offset = 500, "signal_imag_offset"),
        (|desc, _, _| desc.operation = 7, "operation"),
        (|desc, _, _| desc.global_halved_axes = 1 << 7, "global_halved_axes"),
        (|desc, _, _| desc.arrays = std::ptr::null(), "arrays"),
        (|desc, _, _| desc.input_frames = std::ptr::null(), "input_frames"),
        (|desc, _, _| desc.scalars = c"s; t".as_ptr(), "scalars"),
        (|desc, _, _| desc.load = c"x * a \xff".as_ptr(), "load"),
        (|_, array, _| array.name = std::ptr::null(), "name"),
        (|_, array, _| array.format = 1 << 20, "format"),
        (|_, array, _| array.broadcast = 1 << 3, "broadcast"),
        (|_, array, _| array.frames_count = 1, "frames"),
        (|_, array, _| array.reserved = 1, "reserved"),
        (|_, _, frames| frames.edge = 4, "edge"),
        (|_, _, frames| frames.reserved = 1, "reserved"),
    ];
    let device = TestDevice::open();
    let builder = transform().array(Array::new("a")).input_frames(Frames::new(2, 20)).load("x * a");
    let create = |change: Change| {
        let mut desc = builder.to_raw().unwrap();
        // SAFETY: the builder holds one of each.
        let (mut array, mut frames) = unsafe { (*desc.arrays, *desc.input_frames) };
        change(&mut desc, &mut array, &mut frames);
        desc.arrays = if desc.arrays.is_null() { desc.arrays } else { &array };
        desc.input_frames = if desc.input_frames.is_null() { desc.input_frames } else { &frames };
        owned(Plan::from_raw, |plan| crate::call!(kfft_plan_create(device.as_raw(), &desc, plan)))
    };
    create(|_, _, _| ()).unwrap();
    assert_none(changes.into_iter().filter_map(|(change, word)| fault(word, create(change), &[word])));
}
