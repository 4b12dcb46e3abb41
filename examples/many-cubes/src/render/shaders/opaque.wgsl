// The cubes and the sky.

const SUN = vec3f(0.42, 0.80, 0.43);

// A cube's centre, and where it lies along the palette.
@group(0) @binding(1) var<storage, read> cubes: array<vec4f>;
@group(0) @binding(2) var<storage, read> tiles: array<u32>;

struct Surface {
    // Invariant, so that the prepass and the opaque pass agree on every depth.
    @builtin(position) @invariant clip: vec4f,
    // Not at the centroid: some drivers take that after the depth test, so the order would show.
    @location(0) local: vec3f,
    @location(1) world: vec3f,
    @location(2) @interpolate(flat, either) rotation: vec4f,
    @location(3) @interpolate(flat, either) albedo: vec3f,
}

fn rotate(quaternion: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(quaternion.xyz, cross(quaternion.xyz, v) + quaternion.w * v);
}

// Blue, teal, cream, coral and back.
fn palette(position: f32) -> vec3f {
    let t = fract(position) * 4.0;
    var color = mix(vec3f(0.03, 0.10, 0.42), vec3f(0.02, 0.52, 0.55), smoothstep(0.0, 1.0, t));
    color = mix(color, vec3f(0.90, 0.68, 0.36), smoothstep(1.0, 2.0, t));
    color = mix(color, vec3f(0.85, 0.14, 0.10), smoothstep(2.0, 3.0, t));
    return mix(color, vec3f(0.03, 0.10, 0.42), smoothstep(3.0, 4.0, t));
}

@vertex
fn cube(@builtin(vertex_index) corner: u32, @location(0) index: u32) -> Surface {
    let center = cubes[index].xyz;
    let shade = cubes[index].w;
    var out: Surface;
    out.rotation = vec4f(0.0, 0.0, 0.0, 1.0);
    if scene.dense == 0u {
        let angle = shade * 5.0 + scene.time * 0.4;
        out.rotation = vec4f(normalize(center.yzx + vec3f(0.01)) * sin(angle), cos(angle));
    }
    out.local = vec3f(vec3u(corner, corner >> 1u, corner >> 2u) & vec3u(1u)) * 2.0 - 1.0;
    out.world = center + rotate(out.rotation, out.local * half_edge(center));
    let view = to_view(out.world);
    out.clip = vec4f(view.xy * scene.focal, NEAR, -view.z);
    out.albedo = palette(shade);
    return out;
}

fn sky_color(direction: vec3f) -> vec3f {
    let pole = select(vec3f(0.002, 0.003, 0.009), vec3f(0.003, 0.009, 0.028), direction.y > 0.0);
    return mix(vec3f(0.020, 0.017, 0.042), pole, smoothstep(0.0, 0.75, abs(direction.y)));
}

fn reflected(albedo: vec3f, normal: vec3f, to_eye: vec3f, to_light: vec3f) -> vec3f {
    let highlight = pow(saturate(dot(normal, normalize(to_eye + to_light))), 48.0);
    return (albedo + 0.6 * highlight) * saturate(dot(normal, to_light));
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    // Bends the normal near the edges, which makes them look bevelled.
    let bevel = sign(surface.local) * clamp(abs(surface.local) - 0.8, vec3f(0.0), vec3f(0.2));
    let normal = rotate(surface.rotation, normalize(bevel + 1e-6));
    let to_eye = normalize(scene.eye - surface.world);

    var color = surface.albedo * mix(vec3f(0.07, 0.06, 0.10), vec3f(0.16, 0.21, 0.32), normal.y * 0.5 + 0.5);
    color += vec3f(1.0, 0.90, 0.78) * reflected(surface.albedo, normal, to_eye, SUN);
    color += 0.22 * surface.albedo * saturate(dot(normal, to_eye));

    let tile = min(vec2u(surface.clip.xy / scene.size * vec2f(LIGHT_TILES)), LIGHT_TILES - 1u);
    for (var mask = tiles[tile.y * LIGHT_TILES.x + tile.x]; mask != 0u; mask &= mask - 1u) {
        let light = scene.lights[firstTrailingBit(mask)];
        let offset = light.position - surface.world;
        let falloff = saturate(1.0 - dot(offset, offset) / (light.range * light.range));
        color += light.color * falloff * falloff * reflected(surface.albedo, normal, to_eye, normalize(offset));
    }
    return vec4f(color, 1.0);
}

@fragment
fn sky(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let direction = (vec4f(view_ray(pixel.xy), 0.0) * scene.view).xyz;
    return vec4f(sky_color(normalize(direction)), 1.0);
}
