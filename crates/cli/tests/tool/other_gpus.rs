//! The commands for a GPU that has not been measured: `kernels`, `report` and `refit`.

use std::fs;

use crate::output::{assert_between, assert_has, column, command, printed, table};

#[track_caller]
fn run(arguments: &str, exit_code: i32) -> String {
    printed(&mut command(arguments), exit_code)
}

fn path(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"))
}

#[test]
fn info_names_the_table_and_its_sources() {
    assert_has(&run("info --table intel-xe -v", 0), &["intel-xe", "measured: nothing", "compiler: thread_registers"]);
    assert_has(&run("info --table intel", 2), &["no table \"intel\"", "intel-xe2"]);
}

#[test]
fn kernels_lists_each_kernel_and_saves_it() {
    let folder = path("kernels");
    _ = fs::remove_dir_all(&folder);
    let text = run(&format!("kernels c2c:f32:64:batch=99 c2c:f32:600x500 --table mali --save {folder}"), 0);
    assert_has(&text, &["with the table mali", "3 kernels in 2 plans"]);
    assert_between(&column(&table(&text), "live"), 8.0, 53.0);
    for name in ["1", "2", "3"] {
        assert!(fs::read(format!("{folder}/{name}.spv")).unwrap().starts_with(&0x0723_0203_u32.to_ne_bytes()));
    }
    assert_has(&run("kernels c2c:f32:8 --validate", 0), &["1 kernels"]);
    assert_has(&run("kernels dct1:f32:1", 1), &["dct1:f32:1: "]);
    assert_has(&run(&format!("kernels c2c:f32:8 --save {folder}/1.spv"), 1), &["cannot write"]);
}

#[test]
fn a_report_tells_nothing_personal_and_refits_the_table() {
    let [report, blob] = ["report.jsonl", "refitted.tuning"].map(path);
    let problems = "c2c:f32:4:batch=900 c2c:f32:6:batch=800 r2c:f32:8:batch=700 c2c:f32:9:batch=600";
    assert_has(&run(&format!("report {problems} -o {report}"), 0), &["with the kernels of 4 problems"]);
    let (text, info) = (fs::read_to_string(&report).unwrap(), run("info", 0));
    assert_has(&text, &["[chosen]", "4 passed, 0 failed", "most live", "copies", "\"times\""]);
    let uuid = info.lines().find_map(|line| line.trim().strip_prefix("uuid")).unwrap().trim();
    assert!(!text.contains(uuid) && !text.contains(env!("CARGO_TARGET_TMPDIR")), "{text}");

    assert_has(&run(&format!("refit {report} -o {blob}"), 0), &["on 1 of 4 problems", "before:", "wrote"]);
    assert_has(&String::from_utf8_lossy(&fs::read(&blob).unwrap()), &["table of choice ", "launch_us "]);
    assert_has(&run(&format!("check c2c:f32:360:batch=7 --tuning {blob}"), 0), &["1 passed"]);

    // As an editor on Windows would save it.
    let edited = path("edited.jsonl");
    fs::write(&edited, format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))).unwrap();
    assert_has(&run(&format!("refit {edited} -o {blob}"), 0), &["on 1 of 4 problems"]);

    assert_has(&run(&format!("refit {report} -o {report}"), 1), &["would overwrite the report"]);
    assert_eq!(fs::read_to_string(&report).unwrap(), text);
    let without = |words: &str| String::from_iter(text.split_inclusive('\n').filter(|line| !line.contains(words)));
    for (damaged, cause) in [
        (String::new(), "does not describe a GPU"),
        (text[..text.len() - 9].into(), "is not a kernel"),
        (without("\"times\""), "no timing"),
        (without("r2c"), "3 problems, and a fit needs 4"),
        (text.replace("\"table\":\"", "\"table\":\"un"), "no table"),
    ] {
        fs::write(&edited, damaged).unwrap();
        assert_has(&run(&format!("refit {edited} -o {blob}"), 1), &[&edited, cause]);
    }
}

#[test]
fn a_report_is_written_even_if_the_check_fails() {
    let report = path("failed.jsonl");
    assert_has(&run(&format!("report dct1:f32:1 -o {report}"), 1), &["check and", "send it all the same"]);
    assert_has(&fs::read_to_string(&report).unwrap(), &["FAIL  dct1:f32:1"]);
    assert_has(&run("report -o /no/such/folder/report", 1), &["cannot write"]);
}
