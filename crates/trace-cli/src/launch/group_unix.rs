//! A command and everything that it starts, as a process group. A game is often started through
//! `cargo run` or a script, and a terminal's Ctrl-C must reach trace-cli alone.

use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, kill_process_group, test_kill_process_group, waitpgid,
};

/// A command line, run by the system's shell.
pub(crate) fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

pub(super) fn prepare(command: &mut Command) {
    command.process_group(0);
    // A game whose wrapper ends first stays in the group until it is reaped, which a container's
    // first process does late or never. So it becomes our child; failing that, stopping is slower.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub(super) fn contains(leader: u32, member: u32) -> bool {
    pid(member).is_some_and(|member| getpgid(Some(member)).ok() == pid(leader))
}

/// Call it only once the leader has been reaped, or it could take the leader's exit status.
pub(super) fn has_members(leader: u32) -> bool {
    pid(leader).is_some_and(|group| {
        while let Ok(Some(_)) = waitpgid(group, WaitOptions::NOHANG) {}
        test_kill_process_group(group).is_ok()
    })
}

pub(super) fn ask_to_end(leader: u32) {
    signal(leader, Signal::TERM);
    // One that was stopped for touching the terminal would never see the request.
    signal(leader, Signal::CONT);
}

pub(super) fn kill(leader: u32) {
    signal(leader, Signal::KILL);
}

fn signal(leader: u32, signal: Signal) {
    // It fails only if the group has already ended.
    let _ = pid(leader).map(|group| kill_process_group(group, signal));
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
