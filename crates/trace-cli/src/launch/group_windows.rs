//! A command and everything that it starts, as a process tree. A game is often started through
//! `cargo run` or a script, and a console's Ctrl-C must reach trace-cli alone.

use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// A command line, run by the system's shell.
pub(crate) fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    // With /S, cmd strips exactly the outer quotes and keeps the line as it was typed.
    command.args(["/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

pub(super) fn prepare(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// A game behind a wrapper is not recognised, so Ctrl-C repairs its trace instead of finishing it.
pub(super) fn contains(leader: u32, member: u32) -> bool {
    leader == member
}

/// A tree cannot be found once its root has ended.
pub(super) fn has_members(_leader: u32) -> bool {
    false
}

/// A console program has no window to close, so there is no gentler way than `kill`.
pub(super) fn ask_to_end(leader: u32) {
    kill(leader);
}

pub(super) fn kill(leader: u32) {
    let mut taskkill = Command::new("taskkill");
    taskkill.args(["/T", "/F", "/PID", &leader.to_string()]);
    // It fails only if the tree has already ended.
    let _ = taskkill
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}
