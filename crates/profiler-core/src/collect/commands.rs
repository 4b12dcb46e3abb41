//! What the collector does when the game or a client asks for something.

use trace_format::control::Request;

use super::Collector;
use crate::Error;
use crate::flight::Reason;
use crate::output::Target;
use crate::promise::Promise;
use crate::record::gate;
use crate::session::mailbox::Command;

impl Collector {
    pub(super) fn obey(&mut self, command: Command) {
        let now = self.timebase.latest();
        match (command, &mut self.flight) {
            (
                Command::Record {
                    frames,
                    out,
                    promise,
                },
                _,
            ) => {
                let target = Target::File {
                    out,
                    replaces: None,
                };
                let output = self.outputs.open(target, frames.clone(), None, promise);
                self.windows.add(frames, output);
            }
            (Command::Stop { which, end }, flight) => {
                self.windows.stop(Some(&which), end, now);
                if let Some(flight) = flight {
                    flight.stop(Some(&which), end, now);
                }
            }
            (Command::Dump { frame, promise }, Some(flight)) => {
                flight.request(frame, Reason::Request, promise)
            }
            (Command::Dump { promise, .. }, None) => promise.refuse(Error::unavailable(
                "the flight recorder is off; add hitch= to the trace specification",
            )),
            (Command::Suspend { suspended, frame }, Some(flight)) => {
                flight.suspend(suspended, frame)
            }
            (Command::Panicked { frame }, Some(flight)) => {
                flight.request(frame, Reason::Panic, Promise::new())
            }
            (Command::Suspend { .. } | Command::Panicked { .. }, None) => {}
            (Command::Client(Request::Record { frames }, stream), _) => {
                let frames = gate::want_next(0, frames.unwrap_or(u64::MAX));
                let output =
                    self.outputs
                        .open(Target::Client(stream), frames.clone(), None, Promise::new());
                self.windows.add(frames, output);
            }
            (Command::Client(Request::Dump, stream), Some(flight)) => {
                flight.send_ring(stream, gate::frames_started(), now);
            }
            (Command::Client(Request::Finish, stream), flight) => {
                let end = gate::frames_started();
                self.windows.stop(None, end, now);
                if let Some(flight) = flight {
                    flight.stop(None, end, now);
                }
                self.waiting_for_files.push(stream);
            }
            (Command::Client(Request::Hello | Request::Dump, _), _) => {}
        }
    }
}
