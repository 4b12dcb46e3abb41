//! Where a frame's picture goes: a window, or a texture.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use profiler_core::wait;
use wgpu::CurrentSurfaceTexture as Acquired;
use wgpu::TextureFormat;

use crate::device::Gpu;
use crate::options::Options;

pub(crate) enum Output {
    Offscreen {
        view: wgpu::TextureView,
        display: Option<SimulatedDisplay>,
    },
    Window(Swapchain),
}

impl Output {
    /// Lets `draw` render and submit a picture, then waits for it or presents it.
    pub(crate) fn show(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        draw: impl FnOnce(&wgpu::TextureView),
    ) -> Result<()> {
        match self {
            Self::Offscreen { view, display } => {
                draw(view);
                {
                    wait!("wait idle");
                    gpu.wait_idle()?;
                }
                if let Some(display) = display {
                    wait!("present");
                    display.wait_for_refresh();
                }
            }
            Self::Window(swapchain) => {
                if let Some(image) = swapchain.acquire(&gpu.device, size)? {
                    draw(&image.texture.create_view(&Default::default()));
                    wait!("present");
                    gpu.queue.present(image);
                }
            }
        }
        Ok(())
    }
}

/// Refreshes at a fixed rate, as vsync does.
pub(crate) struct SimulatedDisplay {
    period: Duration,
    refresh: Instant,
}

impl SimulatedDisplay {
    pub(crate) fn new(hertz: u32) -> Self {
        Self {
            period: Duration::from_secs(1) / hertz,
            refresh: Instant::now(),
        }
    }

    fn wait_for_refresh(&mut self) {
        let now = Instant::now();
        while self.refresh <= now {
            self.refresh += self.period;
        }
        std::thread::sleep(self.refresh - now);
    }
}

pub(crate) struct Swapchain {
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    stale: bool,
}

impl Swapchain {
    pub(crate) fn new(
        gpu: &Gpu,
        surface: wgpu::Surface<'static>,
        options: &Options,
    ) -> Result<Self> {
        let [width, height] = options.size;
        let mut config = surface
            .get_default_config(&gpu.adapter, width, height)
            .context("the adapter cannot draw in this window")?;
        // Not an sRGB format: `post` encodes the colours itself.
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        config.format = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm]
            .into_iter()
            .find(|format| formats.contains(format))
            .context("the window has no 8-bit colour format")?;
        config.present_mode = if options.vsync {
            wgpu::PresentMode::AutoVsync
        } else {
            wgpu::PresentMode::AutoNoVsync
        };
        Ok(Self {
            surface,
            config,
            stale: true,
        })
    }

    pub(crate) fn format(&self) -> TextureFormat {
        self.config.format
    }

    /// Gives nothing while the window is hidden, or changes faster than it can be followed.
    fn acquire(
        &mut self,
        device: &wgpu::Device,
        size: [u32; 2],
    ) -> Result<Option<wgpu::SurfaceTexture>> {
        wait!("acquire");
        self.stale |= size != [self.config.width, self.config.height];
        [self.config.width, self.config.height] = size;
        for _attempt in 0..2 {
            if std::mem::take(&mut self.stale) {
                self.surface.configure(device, &self.config);
            }
            match self.surface.get_current_texture() {
                Acquired::Success(image) | Acquired::Suboptimal(image) => return Ok(Some(image)),
                Acquired::Outdated => self.stale = true,
                Acquired::Timeout | Acquired::Occluded => break,
                Acquired::Lost | Acquired::Validation => bail!("the window's surface was lost"),
            }
        }
        // Nothing else slows the loop while there is no image.
        std::thread::sleep(Duration::from_millis(10));
        Ok(None)
    }
}
