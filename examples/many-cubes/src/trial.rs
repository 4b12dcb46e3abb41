//! Settles `--prepass auto` and `--occlusion auto` by timing trial renders.

use std::time::Duration;

use anyhow::Result;

use crate::device::Gpu;
use crate::options::{Choice, Options};
use crate::render::{Renderer, Techniques};
use crate::scene;

/// The first render of each way compiles and finds what is visible; the rest are its real speed.
const RENDERS: usize = 5;

pub(crate) fn choose_techniques(
    gpu: &Gpu,
    renderer: &mut Renderer,
    options: &Options,
) -> Result<Techniques> {
    let mut candidates = Vec::new();
    for &prepass in ways(options.prepass) {
        for &occlusion in ways(options.occlusion) {
            candidates.push(Techniques { prepass, occlusion });
        }
    }
    if let [only] = candidates[..] {
        return Ok(only);
    }

    renderer.prepare(gpu, &scene::uniforms(options, 0.0, options.size));
    let output = renderer.offscreen_output(&gpu.device);
    let mut fastest = (Duration::MAX, candidates[0]);
    // The ways take turns, so that a GPU whose clock is still rising favours none.
    for &techniques in candidates.iter().cycle().take(RENDERS * candidates.len()) {
        let time = gpu.time(|encoder| renderer.encode(encoder, None, techniques, &output))?;
        if time < fastest.0 {
            fastest = (time, techniques);
        }
    }
    Ok(fastest.1)
}

fn ways(choice: Choice) -> &'static [bool] {
    match choice {
        Choice::Off => &[false],
        Choice::On => &[true],
        Choice::Auto => &[false, true],
    }
}
