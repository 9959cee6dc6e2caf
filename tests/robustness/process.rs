//! Exits and forks, which take a process of their own.

use crate::support::take_turn;
use crate::support::toolchain::{self, Linkage};

#[test]
fn a_process_may_exit_in_the_middle_of_anything() {
    take_turn();
    let program = toolchain::build_with("tests/robustness/c/leave.c", Linkage::Shared, &["-pthread"]);
    for manner in ["in-flight", "held", "busy-threads", "release-at-exit"] {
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
