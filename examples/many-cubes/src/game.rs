//! The main thread's half of a frame, and the hand-over to the rendering half.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use profiler_core::{span, wait};

use crate::load::keep_cpu_busy;
use crate::options::{Options, Side};
use crate::stage::{Packet, Stage};
use crate::{report, scene};

enum Rendering {
    Serial(Box<Stage>),
    Pipelined {
        packets: SyncSender<Packet>,
        thread: JoinHandle<Result<Stage>>,
    },
}

pub(crate) struct Game {
    options: Arc<Options>,
    rendering: Rendering,
    frames: u64,
    started: Instant,
    last_frame_end: Instant,
    frame_times: Vec<Duration>,
}

impl Game {
    pub(crate) fn new(
        options: Arc<Options>,
        instance: &wgpu::Instance,
        surface: Option<wgpu::Surface<'static>>,
    ) -> Result<Self> {
        let stage = Stage::new(options.clone(), instance, surface)?;
        report::record_settings(&options, stage.techniques);
        let rendering = if options.pipelined {
            spawn_render_thread(stage)?
        } else {
            Rendering::Serial(Box::new(stage))
        };
        std::thread::sleep(options.settle);
        let now = Instant::now();
        Ok(Self {
            options,
            rendering,
            frames: 0,
            started: now,
            last_frame_end: now,
            frame_times: Vec::new(),
        })
    }

    /// Runs one frame, and says whether another should follow.
    pub(crate) fn frame(&mut self, size: [u32; 2]) -> Result<bool> {
        let frame = profiler_core::frame();
        let packet = Packet {
            id: frame.id(),
            number: self.frames,
            uniforms: self.update(size),
        };
        match &mut self.rendering {
            Rendering::Serial(stage) => stage.render(&packet)?,
            Rendering::Pipelined { packets, .. } => {
                wait!("wait for render thread");
                if packets.send(packet).is_err() {
                    // The thread has failed, and `finish` will say why.
                    return Ok(false);
                }
            }
        }
        drop(frame);

        self.frames += 1;
        let Some(total) = self.options.total_frames() else {
            return Ok(true);
        };
        let now = Instant::now();
        if self.frames > u64::from(self.options.warm) {
            self.frame_times.push(now - self.last_frame_end);
        }
        self.last_frame_end = now;
        Ok(self.frames < total)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let stage = match self.rendering {
            Rendering::Serial(stage) => *stage,
            Rendering::Pipelined { packets, thread } => {
                drop(packets);
                thread
                    .join()
                    .map_err(|_| anyhow!("the render thread panicked"))??
            }
        };
        if let Some(path) = &self.options.capture {
            stage.renderer.save_png(&stage.gpu, path)?;
        }
        if self.options.total_frames().is_some() {
            report::print(&self.options, &stage, self.frame_times)?;
        }
        Ok(())
    }

    fn update(&self, size: [u32; 2]) -> scene::Uniforms {
        span!("update");
        if !self.options.cpu_load.is_zero() {
            span!("load");
            keep_cpu_busy(self.options.cpu_load);
        }
        let planted = self.options.planted(Side::Cpu, self.frames);
        if !planted.is_zero() {
            span!("planted hitch");
            keep_cpu_busy(planted);
        }
        // A benchmark steps by the frame, so that every run renders the same pictures.
        let time = match self.options.total_frames() {
            Some(_) => self.frames as f32 / 60.0,
            None => self.started.elapsed().as_secs_f32(),
        };
        scene::uniforms(&self.options, time, size)
    }
}

fn spawn_render_thread(mut stage: Stage) -> Result<Rendering> {
    // No buffer: the main thread gets exactly one frame ahead.
    let (packets, inbox) = sync_channel::<Packet>(0);
    let thread = std::thread::Builder::new()
        .name("render".into())
        .spawn(move || {
            for packet in inbox {
                let _frame = packet.id.enter();
                stage.render(&packet)?;
            }
            Ok(stage)
        })?;
    Ok(Rendering::Pipelined { packets, thread })
}
