//! The commands, on the default device.

use std::fs;
use std::path::Path;
use std::process::Command;

fn run(arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelfft-survey"));
    let output = command.args(arguments).current_dir(env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn file<'a>(name: &'a str, contents: &str) -> &'a str {
    fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), contents).unwrap();
    name
}

#[test]
fn every_timing_of_a_survey_reaches_the_fit_which_rewrites_the_table() {
    let with_formulas = "r2c:f32:32:batch=9 | signal i16 | load x * w * s | store log(abs2(x * h))";
    let listed = format!("# A comment\nc2c:f32:64:batch=50\r\n\nr2c:f32:12x20:inverse\n{with_formulas}\n");
    let problems = file("problems.txt", &listed);
    let survey = run(&["time", problems, "--schedules", "4"]).unwrap();
    let table = file("table.rs", "const COSTS: Costs = Costs {\n};\n");
    let report = run(&["fit", file("survey.jsonl", &survey), "--write", table]).unwrap();
    let counts = format!("{} timings of {} kernels", survey.matches("threads=").count(), survey.lines().count() - 1);
    assert!(report.starts_with(&counts) && survey.contains(with_formulas), "{counts}\n{report}");
    let written = fs::read_to_string(Path::new(env!("CARGO_TARGET_TMPDIR")).join(table)).unwrap();
    assert!(written.contains("    launch_us: ") && written.ends_with(",\n};\n"), "{written}");
}

#[test]
fn recipes_are_ranked_for_the_gpu_of_a_survey() {
    let survey = concat!(env!("CARGO_MANIFEST_DIR"), "/h100-cuda.jsonl");
    let ranking = run(&["rank", survey, "c2c:f32:128x256:batch=2000", "--recipes", "2"]).unwrap();
    let [best, _] = Vec::from_iter(ranking.lines())[..] else { panic!("{ranking}") };
    assert!(best.contains(" us\t") && best.contains("[cluster"), "{ranking}");
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let empty_survey = run(&["time", file("no-problems.txt", "")]).unwrap();
    let gpu = empty_survey.trim_end();
    for (command, contents, cause) in [
        ("time", "c2c:f32:8\nc2c:f33:8", "c2c:f33:8"),
        ("time", "c2c:f32:8 | lode x", "\"lode x\" is not"),
        ("fit", "", "first line"),
        ("fit", gpu, "no timing"),
        ("fit", &format!("{gpu}\n{{\"problem\": "), "line 2"),
    ] {
        let refusal = run(&[command, file("bad", contents)]).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(run(&["fit", "absent"]).unwrap_err().contains("cannot read absent"));
}
