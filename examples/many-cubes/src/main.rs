//! A GPU-driven renderer of many cubes, which serves as the profiler's benchmark.

mod device;
mod game;
mod load;
mod options;
mod output;
mod render;
mod report;
mod scene;
mod stage;
mod trial;
mod window;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Parser as _;
use profiler_core::Session;

use crate::game::Game;
use crate::options::Options;

fn main() -> ExitCode {
    // wgpu reports validation errors through the log. EGL complains of each driver that it lacks.
    let filter = env_logger::Env::new().default_filter_or("error,wgpu_hal::gles::egl=off");
    env_logger::init_from_env(filter);
    match run(Arc::new(Options::parse())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("many_cubes: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(options: Arc<Options>) -> Result<()> {
    // Before the device, which gets its timestamp features only if they will be used.
    let session = match &options.trace {
        Some(spec) => Session::start(spec).context("--trace")?,
        None => Session::from_env(),
    };
    if options.headless_bench.is_some() {
        let instance = device::create_instance(&options, None);
        let mut game = Game::new(options.clone(), &instance, None)?;
        while game.frame(options.size)? {}
        game.finish()?;
    } else {
        window::run(options)?;
    }
    session.finish()?;
    Ok(())
}
