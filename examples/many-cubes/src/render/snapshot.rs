//! Reads the last frame back: its picture, and how many cubes it drew.

use std::path::Path;

use anyhow::{Context as _, Result};

use super::Renderer;
use super::passes::Passes;
use crate::device::Gpu;

impl Renderer {
    pub(crate) fn cubes_drawn(&self, gpu: &Gpu, occlusion: bool) -> Result<u32> {
        let counts = read_back(gpu, 8, |encoder, buffer| {
            encoder.copy_buffer_to_buffer(&self.buffers.early.draw, 4, buffer, 0, 4);
            if occlusion {
                encoder.copy_buffer_to_buffer(&self.buffers.late.draw, 4, buffer, 4, 4);
            }
        })?;
        Ok(bytemuck::pod_read_unaligned::<[u32; 2]>(&counts)
            .iter()
            .sum())
    }

    /// Repeats the last frame's `post` pass, because a window's image cannot be read.
    pub(crate) fn save_png(&self, gpu: &Gpu, path: &Path) -> Result<()> {
        let [width, height] = self.targets.size;
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let output = self.offscreen_output(&gpu.device);
        let texture = output.texture();
        let rows = read_back(
            gpu,
            u64::from(stride) * u64::from(height),
            |encoder, buffer| {
                Passes {
                    renderer: self,
                    encoder,
                    profiler: None,
                }
                .post(&output);
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(stride),
                    ..Default::default()
                };
                let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    destination,
                    texture.size(),
                );
            },
        )?;
        let channels = match texture.format() {
            wgpu::TextureFormat::Bgra8Unorm => [2, 1, 0],
            _ => [0, 1, 2],
        };
        let pixels: Vec<u8> = rows
            .chunks(stride as usize)
            .flat_map(|row| row.chunks(4).take(width as usize))
            .flat_map(|pixel| channels.map(|channel| pixel[channel]))
            .collect();
        write_png(path, self.targets.size, &pixels)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn read_back(
    gpu: &Gpu,
    size: u64,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
) -> Result<Vec<u8>> {
    let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("readback"),
        size,
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    gpu.time(|encoder| copy(encoder, &buffer))?;
    // A failure shows when the range is taken.
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    gpu.wait_idle()?;
    Ok(buffer.get_mapped_range(..)?.to_vec())
}

fn write_png(path: &Path, [width, height]: [u32; 2], pixels: &[u8]) -> Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;

    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    // An earlier picture is replaced only by a whole one.
    let partial = path.with_extension(format!("{}.part", std::process::id()));
    let written = std::fs::write(&partial, bytes).and_then(|()| std::fs::rename(&partial, path));
    if written.is_err() {
        let _ = std::fs::remove_file(&partial);
    }
    Ok(written?)
}
