//! Exits and forks, which take a process of their own.

use crate::support::take_turn;
use crate::support::toolchain::{self, Linkage};

#[test]
fn a_process_may_exit_in_the_middle_of_anything() {
    take_turn();
    let program = toolchain::build_with("tests/robustness/c/leave.c", Linkage::Shared, &["-pthread"]);
    for manner in ["in-flight", "deferred", "on-a-worker", "held", "busy-threads", "release-at-exit"] {
        for delay in ["0", "300", "3000", "30000"] {
            // A cold cache leaves the driver compiling when the process ends.
            let output = toolchain::output(
                toolchain::command(&program).args([manner, delay]).env("MESA_SHADER_CACHE_DISABLE", "true"),
            );
            assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"leaving\n"[..], &b""[..]), "{manner} {delay}");
        }
    }
}

#[test]
fn a_forked_child_is_refused_and_its_parent_goes_on() {
    take_turn();
    let program = toolchain::build("tests/robustness/c/fork.c", Linkage::Shared);
    assert_eq!(toolchain::stdout(&mut toolchain::command(program)), "The child's handler ran.\nAll correct.\n");
}

#[test]
fn a_child_is_refused_if_the_first_use_of_a_driver_falls_within_its_fork() {
    take_turn();
    for linkage in [Linkage::Shared, Linkage::Static] {
        let program = toolchain::build_with("tests/robustness/c/fork_race.c", linkage, &["-pthread"]);
        assert_eq!(toolchain::stdout(&mut toolchain::command(program)), "All correct.\n");
    }
}

#[test]
fn on_a_cpu_driver_a_process_ends_with_its_last_thread_once_its_devices_are_closed() {
    take_turn();
    let program = toolchain::build_with("tests/robustness/c/last_thread.c", Linkage::Shared, &["-pthread"]);
    for manner in ["list", "shutdown", "release", "worker"] {
        // A process that outlives its main thread ignores gentler signals.
        let mut command = toolchain::command("timeout");
        command.args(["--signal=KILL", "120"]).arg(&program).arg(manner);
        assert_eq!(toolchain::stdout(&mut command), "All correct.\n", "{manner}");
    }
}

#[test]
fn calls_work_in_any_floating_point_environment_and_leave_it_as_it_was() {
    take_turn();
    let program = toolchain::build_with("tests/robustness/c/traps.c", Linkage::Shared, &["-frounding-math"]);
    // A cold cache makes the driver compile.
    let run = |mode| toolchain::stdout(toolchain::command(&program).arg(mode).env("MESA_SHADER_CACHE_DISABLE", "true"));
    let usual = run("default");
    assert!(usual.ends_with("All correct.\n"));
    for mode in ["traps", "upward", "downward", "toward-zero"] {
        assert_eq!(run(mode), usual, "{mode}: the recipes and the bits of the results");
    }
}

/// Instructions are counted, not timed, so the load of the machine does not matter.
#[test]
fn under_callgrind_no_call_costs_more_beside_many_unrelated_objects() {
    take_turn();
    let program = toolchain::build("tests/robustness/c/crowd.c", Linkage::Shared);
    let [few, many] = ["200", "4000"].map(|objects| {
        let profile = program.with_file_name(objects);
        let mut command = toolchain::command("valgrind");
        command.args(["--tool=callgrind", "--collect-atstart=no", "--toggle-collect=counted", "--dump-after=counted"]);
        command.arg(format!("--callgrind-out-file={}", profile.display())).arg(&program).arg(objects);
        let count = |(name, part): (&str, u32)| {
            let dump = std::fs::read_to_string(profile.with_extension(part.to_string())).unwrap();
            let total = dump.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap();
            (name.to_owned(), total.parse::<u64>().unwrap())
        };
        Vec::from_iter(toolchain::stdout(&mut command).lines().zip(1..).map(count))
    });
    assert!(few.len() == 10 && many.len() == 10);
    for ((name, few), (_, many)) in few.into_iter().zip(many) {
        assert!(few > 0 && many < few * 3 / 2, "{name} takes {few} instructions, but {many} in a crowd");
    }
}
