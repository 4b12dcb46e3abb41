// Occlusion takes two phases, so that it never relies on an old frame's depth. `early` lists what
// was visible a frame ago; that is drawn and becomes the pyramid; `late` lists what it missed.

struct Draw {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(0) @binding(1) var<storage, read> cubes: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> draw: Draw;
@group(0) @binding(3) var<storage, read_write> listed: array<u32>;
@group(0) @binding(4) var<storage, read_write> was_visible: array<u32>;
@group(0) @binding(5) var pyramid: texture_2d<f32>;

// The view-space centre and radius of a sphere around a cube.
fn bounds(index: u32) -> vec4f {
    let center = cubes[index].xyz;
    return vec4f(to_view(center), half_edge(center) * 1.74);
}

fn on_screen(sphere: vec4f) -> bool {
    return in_frustum(sphere.xyz, sphere.w, view_ray(vec2f(0.0)), view_ray(scene.size));
}

fn occluded(sphere: vec4f) -> bool {
    let nearest = -sphere.z - sphere.w;
    if nearest < NEAR {
        return false;
    }
    let farthest = -sphere.z + sphere.w;
    let center = sphere.xy * vec2f(1.0, -1.0);
    let low = min((center - sphere.w) / nearest, (center - sphere.w) / farthest);
    let high = max((center + sphere.w) / nearest, (center + sphere.w) / farthest);
    let last_pixel = scene.size - 1.0;
    let first = vec2u(clamp((low * scene.focal + 1.0) * 0.5 * scene.size, vec2f(0.0), last_pixel));
    let last = vec2u(clamp((high * scene.focal + 1.0) * 0.5 * scene.size, vec2f(0.0), last_pixel));

    // A texel of level n covers 2^(n+1) pixels each way. Take the level where 5 by 5 are enough.
    let extent = max(last.x - first.x, last.y - first.y);
    let level = firstLeadingBit(max(extent, 4u)) - 2u;
    let shift = vec2u(level + 1u);
    let low_texel = first >> shift;
    let high_texel = last >> shift;
    for (var y = low_texel.y; y <= high_texel.y; y++) {
        for (var x = low_texel.x; x <= high_texel.x; x++) {
            if textureLoad(pyramid, vec2u(x, y), i32(level)).r <= NEAR / nearest {
                return false;
            }
        }
    }
    return true;
}

fn list(index: u32) {
    listed[atomicAdd(&draw.instance_count, 1u)] = index;
}

@compute @workgroup_size(256)
fn frustum(@builtin(global_invocation_id) id: vec3u) {
    if id.x < scene.count && on_screen(bounds(id.x)) {
        list(id.x);
    }
}

@compute @workgroup_size(256)
fn early(@builtin(global_invocation_id) id: vec3u) {
    if id.x < scene.count && was_visible[id.x] != 0u && on_screen(bounds(id.x)) {
        list(id.x);
    }
}

@compute @workgroup_size(256)
fn late(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= scene.count {
        return;
    }
    let sphere = bounds(id.x);
    let visible = on_screen(sphere) && !occluded(sphere);
    if visible && was_visible[id.x] == 0u {
        list(id.x);
    }
    was_visible[id.x] = u32(visible);
}
