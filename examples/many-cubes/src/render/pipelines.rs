//! Shaders and pipelines. Bind group layouts come from the shaders.

use wgpu::{ComputePipeline, Device, RenderPipeline, ShaderModule, TextureFormat};

use crate::options::{Antialiasing, Options};

pub(super) const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub(super) const AMBIENT_FORMAT: TextureFormat = TextureFormat::R8Unorm;

pub(super) struct Pipelines {
    pub(super) samples: u32,
    /// Whether `hi-z` or `gtao` can run. A depth buffer that no shader reads is cheaper.
    pub(super) reads_depth: bool,
    pub(super) output_format: TextureFormat,
    pub(super) cull_frustum: ComputePipeline,
    pub(super) cull_early: ComputePipeline,
    pub(super) cull_late: ComputePipeline,
    pub(super) lights: ComputePipeline,
    pub(super) hi_z_from_depth: ComputePipeline,
    pub(super) hi_z_from_finer: ComputePipeline,
    pub(super) prepass: RenderPipeline,
    pub(super) opaque: RenderPipeline,
    pub(super) sky: RenderPipeline,
    pub(super) gtao: RenderPipeline,
    pub(super) post: RenderPipeline,
}

impl Pipelines {
    pub(super) fn new(device: &Device, options: &Options, output_format: TextureFormat) -> Self {
        let samples = if options.aa == Antialiasing::Msaa {
            4
        } else {
            1
        };
        let shader = |label, parts: &[&str]| {
            let source = include_str!("shaders/common.wgsl").to_owned() + &parts.concat();
            device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(label),
                source: wgpu::ShaderSource::Wgsl(source.into()),
            })
        };
        // Read as a float texture, because OpenGL cannot load from a depth texture.
        let kind = if samples > 1 { "multisampled_2d" } else { "2d" };
        let depth = format!(
            "const SAMPLES = {samples}; @group(0) @binding(1) var depth: texture_{kind}<f32>;\n"
        );
        let cull = shader("cull", &[include_str!("shaders/cull.wgsl")]);
        let lights = shader("lights", &[include_str!("shaders/lights.wgsl")]);
        let hi_z = shader("hi-z", &[&depth, include_str!("shaders/hi_z.wgsl")]);
        let opaque = shader("opaque", &[include_str!("shaders/opaque.wgsl")]);
        let gtao = shader("gtao", &[&depth, include_str!("shaders/gtao.wgsl")]);
        let post = shader("post", &[include_str!("shaders/post.wgsl")]);

        let render = |shader, geometry, fragment, samples| {
            render_pipeline(device, shader, geometry, fragment, samples)
        };
        Self {
            samples,
            reads_depth: options.reads_depth(),
            output_format,
            cull_frustum: compute_pipeline(device, &cull, "frustum"),
            cull_early: compute_pipeline(device, &cull, "early"),
            cull_late: compute_pipeline(device, &cull, "late"),
            lights: compute_pipeline(device, &lights, "bin"),
            hi_z_from_depth: compute_pipeline(device, &hi_z, "from_depth"),
            hi_z_from_finer: compute_pipeline(device, &hi_z, "from_finer"),
            prepass: render(&opaque, Geometry::Cubes, None, samples),
            opaque: render(
                &opaque,
                Geometry::Cubes,
                Some(("shade", HDR_FORMAT)),
                samples,
            ),
            sky: render(
                &opaque,
                Geometry::Background,
                Some(("sky", HDR_FORMAT)),
                samples,
            ),
            gtao: render(
                &gtao,
                Geometry::Screen,
                Some(("visibility", AMBIENT_FORMAT)),
                1,
            ),
            post: render(&post, Geometry::Screen, Some(("post", output_format)), 1),
        }
    }
}

pub(crate) fn compute_pipeline(
    device: &Device,
    module: &ShaderModule,
    entry: &str,
) -> ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(entry),
        layout: None,
        module,
        entry_point: Some(entry),
        compilation_options: Default::default(),
        cache: None,
    })
}

/// A bind group, from resources and their binding numbers.
pub(crate) fn bind<'a>(
    device: &Device,
    layout: wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = (u32, wgpu::BindingResource<'a>)>,
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries: Vec<_> = resources.into_iter().map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries: &entries,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Geometry {
    Cubes,
    /// Every sample that no cube covers.
    Background,
    /// Every pixel, with no depth buffer.
    Screen,
}

fn render_pipeline(
    device: &Device,
    module: &ShaderModule,
    geometry: Geometry,
    fragment: Option<(&str, TextureFormat)>,
    samples: u32,
) -> RenderPipeline {
    let cubes = geometry == Geometry::Cubes;
    let listed = [Some(wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    })];
    let targets = [fragment.map(|(_, format)| format.into())];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(fragment.map_or("depth", |(entry, _)| entry)),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(if cubes { "cube" } else { "fullscreen" }),
            compilation_options: Default::default(),
            buffers: if cubes { &listed } else { &[] },
        },
        primitive: wgpu::PrimitiveState {
            cull_mode: cubes.then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: (geometry != Geometry::Screen).then(|| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(cubes),
            // Equal depths pass, so that one pipeline serves with the prepass and without.
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState {
            count: samples,
            ..Default::default()
        },
        fragment: fragment.map(|(entry, _)| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets: &targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}
