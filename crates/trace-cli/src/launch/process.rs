use std::process::{Child, Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use trace_format::control;

use super::group;

const POLL: Duration = Duration::from_millis(10);
/// How long a process gets to end when asked, before it is killed.
const GRACE: Duration = Duration::from_secs(2);

/// A running command with everything that it starts. Dropping it stops them, and nothing else.
pub(crate) struct Process {
    child: Child,
    is_stopped: bool,
}

impl Process {
    /// Starts a command out of the reach of the terminal's Ctrl-C; see `interrupt::catch`. It
    /// cannot read from the terminal either, so give it another standard input.
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        group::prepare(command);
        let child = command.spawn();
        let program = command.get_program().display();
        Ok(Self {
            child: child.with_context(|| format!("cannot start {program}"))?,
            is_stopped: false,
        })
    }

    /// How the command ended, if it has.
    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Whether the command, or anything that it started, still runs.
    pub(crate) fn is_running(&mut self) -> bool {
        self.status().is_none() || group::has_members(self.child.id())
    }

    /// The games among these processes that have opened a control channel.
    pub(super) fn listeners(&self) -> Vec<u32> {
        let mut pids = control::listening_pids();
        pids.retain(|&pid| group::contains(self.child.id(), pid));
        pids
    }

    /// Does to the command, and not to what it started, what Ctrl-C would.
    pub(crate) fn interrupt(&mut self) {
        #[cfg(unix)]
        if self.status().is_none() {
            use rustix::process::{Pid, Signal, kill_process};
            let _ = kill_process(Pid::from_child(&self.child), Signal::INT);
        }
    }

    /// Asks the processes to end, and kills those that do not.
    pub(crate) fn stop(&mut self) {
        if std::mem::replace(&mut self.is_stopped, true) || !self.is_running() {
            return;
        }
        let listeners = self.listeners();
        group::ask_to_end(self.child.id());
        if !wait_until(Some(GRACE), || !self.is_running()) {
            group::kill(self.child.id());
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
        // Calling a game that has gone clears away its socket.
        listeners
            .into_iter()
            .for_each(|pid| drop(control::game(pid)));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Polls until `is_done`, and says whether that came in time.
pub(crate) fn wait_until(timeout: Option<Duration>, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
            return false;
        }
        sleep(POLL);
    }
    true
}
