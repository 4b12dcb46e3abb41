//! The captures of graphics debuggers: RenderDoc's, and Xcode's.

mod gputrace;
mod rdc;
pub(crate) mod renderdoc;
mod shader;

pub(crate) use gputrace::Bundle;
pub(crate) use rdc::Replayed;
