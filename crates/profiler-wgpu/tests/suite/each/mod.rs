mod clocks;
mod devices;
mod endings;
mod passes;
pub(super) mod rig;

use super::{profiler, wgpu};
