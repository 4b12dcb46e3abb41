//! Buffers, textures and the bind groups that tie them to the pipelines.

use glam::Vec4;
use wgpu::BindingResource::TextureView as View;
use wgpu::util::{BufferInitDescriptor, DeviceExt as _};
use wgpu::{BindGroup, Buffer, BufferUsages, Device, TextureFormat, TextureUsages, TextureView};

use super::pipelines::{AMBIENT_FORMAT, DEPTH_FORMAT, HDR_FORMAT, Pipelines, bind};
use crate::scene::Uniforms;

/// As in common.wgsl.
pub(super) const LIGHT_TILES: [u32; 2] = [32, 16];

/// Bits 0, 1 and 2 of a corner's number are its x, y and z.
const CUBE_INDICES: [u16; 36] = [
    0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4, 2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5,
    7, 4, 7, 6,
];

/// The cubes that a `cull` pass chose, and the indirect draw for them.
pub(super) struct DrawList {
    pub(super) draw: Buffer,
    pub(super) listed: Buffer,
}

pub(super) struct Buffers {
    pub(super) count: u32,
    pub(super) uniforms: Buffer,
    pub(super) indices: Buffer,
    pub(super) early: DrawList,
    pub(super) late: DrawList,
    cubes: Buffer,
    was_visible: Buffer,
    light_tiles: Buffer,
}

impl Buffers {
    pub(super) fn new(device: &Device, cubes: &[Vec4]) -> Self {
        let filled = |label, contents: &[u8], usage| {
            device.create_buffer_init(&BufferInitDescriptor {
                label: Some(label),
                contents,
                usage,
            })
        };
        let zeroed = |label, size: usize, usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size: size as u64,
                usage,
                mapped_at_creation: false,
            })
        };
        let storage = BufferUsages::STORAGE;
        let copies = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let draw = wgpu::util::DrawIndexedIndirectArgs {
            index_count: CUBE_INDICES.len() as u32,
            ..Default::default()
        };
        let draw_list = || DrawList {
            draw: filled(
                "draw",
                draw.as_bytes(),
                storage | BufferUsages::INDIRECT | copies,
            ),
            listed: zeroed(
                "listed cubes",
                cubes.len() * 4,
                storage | BufferUsages::VERTEX,
            ),
        };
        Self {
            count: cubes.len() as u32,
            uniforms: zeroed(
                "uniforms",
                size_of::<Uniforms>(),
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            indices: filled(
                "cube indices",
                bytemuck::cast_slice(&CUBE_INDICES),
                BufferUsages::INDEX,
            ),
            early: draw_list(),
            late: draw_list(),
            cubes: filled("cubes", bytemuck::cast_slice(cubes), storage),
            was_visible: zeroed("was visible", cubes.len() * 4, storage),
            light_tiles: zeroed(
                "light tiles",
                (LIGHT_TILES[0] * LIGHT_TILES[1] * 4) as usize,
                storage,
            ),
        }
    }
}

/// Everything that depends on the picture's size.
pub(super) struct Targets {
    pub(super) size: [u32; 2],
    pub(super) multisampled: Option<TextureView>,
    pub(super) hdr: TextureView,
    pub(super) depth: TextureView,
    pub(super) ambient: TextureView,
    pyramid: TextureView,
}

impl Targets {
    pub(super) fn new(device: &Device, size: [u32; 2], pipelines: &Pipelines) -> Self {
        let samples = pipelines.samples;
        let target = |label, format, sample_count, is_read| {
            let mut usage = TextureUsages::RENDER_ATTACHMENT;
            usage.set(TextureUsages::TEXTURE_BINDING, is_read);
            let descriptor = texture_descriptor(label, size, format, usage);
            let texture = device.create_texture(&wgpu::TextureDescriptor {
                sample_count,
                ..descriptor
            });
            texture.create_view(&Default::default())
        };
        // Powers of two, so that a texel of any level covers exactly four of the one below.
        let base = size.map(|side| side.div_ceil(2).next_power_of_two());
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
        let pyramid = device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: base[0].max(base[1]).ilog2() + 1,
            ..texture_descriptor("depth pyramid", base, TextureFormat::R32Float, usage)
        });
        Self {
            size,
            multisampled: (samples > 1)
                .then(|| target("multisampled hdr", HDR_FORMAT, samples, false)),
            hdr: target("hdr", HDR_FORMAT, 1, true),
            depth: target("depth", DEPTH_FORMAT, samples, pipelines.reads_depth),
            ambient: target("ambient occlusion", AMBIENT_FORMAT, 1, true),
            pyramid: pyramid.create_view(&Default::default()),
        }
    }
}

pub(super) fn texture_descriptor(
    label: &str,
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// One bind group for each pipeline.
pub(super) struct Bindings {
    pub(super) cull_frustum: BindGroup,
    pub(super) cull_early: BindGroup,
    pub(super) cull_late: BindGroup,
    pub(super) lights: BindGroup,
    /// Each level of the pyramid, finest first, with its size.
    pub(super) hi_z: Vec<(BindGroup, wgpu::Extent3d)>,
    pub(super) prepass: BindGroup,
    pub(super) opaque: BindGroup,
    pub(super) sky: BindGroup,
    pub(super) gtao: Option<BindGroup>,
    pub(super) post: BindGroup,
}

impl Bindings {
    pub(super) fn new(
        device: &Device,
        pipelines: &Pipelines,
        buffers: &Buffers,
        targets: &Targets,
    ) -> Self {
        // In these shaders the uniforms are binding 0, and the rest follow without gaps.
        let group = |layout, resources: &[wgpu::BindingResource]| {
            let uniforms = [buffers.uniforms.as_entire_binding()];
            bind(device, layout, (0..).zip([&uniforms, resources].concat()))
        };
        let compute = |pipeline: &wgpu::ComputePipeline, resources: &[wgpu::BindingResource]| {
            group(pipeline.get_bind_group_layout(0), resources)
        };
        let render = |pipeline: &wgpu::RenderPipeline, resources: &[wgpu::BindingResource]| {
            group(pipeline.get_bind_group_layout(0), resources)
        };
        let cubes = || buffers.cubes.as_entire_binding();
        let tiles = || buffers.light_tiles.as_entire_binding();
        let [early, late] = [&buffers.early, &buffers.late].map(|list| {
            [
                cubes(),
                list.draw.as_entire_binding(),
                list.listed.as_entire_binding(),
                buffers.was_visible.as_entire_binding(),
                View(&targets.pyramid),
            ]
        });
        Self {
            cull_frustum: compute(&pipelines.cull_frustum, &early[..3]),
            cull_early: compute(&pipelines.cull_early, &early[..4]),
            cull_late: compute(&pipelines.cull_late, &late),
            lights: compute(&pipelines.lights, &[tiles()]),
            hi_z: pyramid_bindings(device, pipelines, targets),
            prepass: render(&pipelines.prepass, &[cubes()]),
            opaque: render(&pipelines.opaque, &[cubes(), tiles()]),
            sky: render(&pipelines.sky, &[]),
            gtao: pipelines
                .reads_depth
                .then(|| render(&pipelines.gtao, &[View(&targets.depth)])),
            post: render(
                &pipelines.post,
                &[View(&targets.hdr), View(&targets.ambient)],
            ),
        }
    }
}

fn pyramid_bindings(
    device: &Device,
    pipelines: &Pipelines,
    targets: &Targets,
) -> Vec<(BindGroup, wgpu::Extent3d)> {
    let pyramid = targets.pyramid.texture();
    let view = |base_mip_level| {
        pyramid.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    };
    let level = |level| {
        let (pipeline, binding, source) = match level {
            0 => (&pipelines.hi_z_from_depth, 1, targets.depth.clone()),
            _ => (&pipelines.hi_z_from_finer, 3, view(level - 1)),
        };
        let layout = pipeline.get_bind_group_layout(0);
        let group = bind(
            device,
            layout,
            [(binding, View(&source)), (2, View(&view(level)))],
        );
        (
            group,
            pyramid
                .size()
                .mip_level_size(level, wgpu::TextureDimension::D2),
        )
    };
    let levels = if pipelines.reads_depth {
        pyramid.mip_level_count()
    } else {
        0
    };
    (0..levels).map(level).collect()
}
