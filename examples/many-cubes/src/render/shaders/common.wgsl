// Put before every other shader. Depth is reversed: 1 at the near plane, 0 at infinity.

const LIGHT_COUNT = 32u;
const LIGHT_TILES = vec2u(32u, 16u);
const NEAR = 0.05;
const PI = 3.14159265;

struct Light {
    position: vec3f,
    range: f32,
    color: vec3f,
}

// Mirrors `Uniforms` in scene.rs.
struct Uniforms {
    view: mat4x4f,
    eye: vec3f,
    time: f32,
    // Scales view-space x and y to clip space.
    focal: vec2f,
    size: vec2f,
    count: u32,
    dense: u32,
    gtao: u32,
    // Half the edge of a cube, at a distance of 1 on the sphere.
    half_edge: f32,
    lights: array<Light, LIGHT_COUNT>,
}

@group(0) @binding(0) var<uniform> scene: Uniforms;

fn to_view(world: vec3f) -> vec3f {
    return (scene.view * vec4f(world, 1.0)).xyz;
}

// The view-space point behind a pixel, at a distance of 1 along the view axis.
fn view_ray(pixel: vec2f) -> vec3f {
    let ndc = (pixel / scene.size * 2.0 - 1.0) * vec2f(1.0, -1.0);
    return vec3f(ndc / scene.focal, -1.0);
}

// Whether a view-space sphere reaches into the part of the frustum between two rays.
fn in_frustum(center: vec3f, radius: f32, top_left: vec3f, bottom_right: vec3f) -> bool {
    let low = vec2f(top_left.x, bottom_right.y);
    let high = vec2f(bottom_right.x, top_left.y);
    let inside_low = (center.xy + low * center.z) * inverseSqrt(1.0 + low * low);
    let inside_high = -(center.xy + high * center.z) * inverseSqrt(1.0 + high * high);
    return all(min(inside_low, inside_high) > vec2f(-radius)) && center.z < radius;
}

// Half a cube's edge. Cubes never touch, so the picture does not depend on the order of drawing.
fn half_edge(center: vec3f) -> f32 {
    if scene.dense == 0u {
        return scene.half_edge * length(center);
    }
    let ripple = sin(length(center - vec3f(0.3, 0.9, 0.6)) * 9.0 - scene.time * 2.0);
    return scene.half_edge * (0.82 + 0.13 * ripple);
}

// One triangle that covers the screen, at infinity.
@vertex
fn fullscreen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}
