// Ground-truth ambient occlusion: finds the horizons in a few slices through the view ray, and
// integrates the cosine-weighted arc between them. `post` blurs the 4 by 4 pattern away.

const SLICES = 2;
const STEPS = 4;

fn position_at(pixel: vec2f) -> vec3f {
    let inside = clamp(floor(pixel), vec2f(0.0), scene.size - 1.0);
    return view_ray(inside + 0.5) * NEAR / max(textureLoad(depth, vec2u(inside), 0).r, 1e-6);
}

// The slope along one axis, from the side that is not across an edge.
fn slope(pixel: vec2f, center: vec3f, axis: vec2f) -> vec3f {
    let ahead = position_at(pixel + axis) - center;
    let behind = center - position_at(pixel - axis);
    let at_border = any(pixel + axis >= scene.size);
    let use_ahead = any(pixel < axis) || (!at_border && abs(ahead.z) < abs(behind.z));
    return select(behind, ahead, use_ahead);
}

// The angle from the view ray to the horizon, looking along `reach`.
fn horizon(pixel: vec2f, center: vec3f, reach: vec2f, radius: f32, jitter: f32) -> f32 {
    var highest = -1.0;
    for (var step = 0; step < STEPS; step++) {
        let along = (f32(step) + jitter) / f32(STEPS);
        let offset = position_at(pixel + normalize(reach) * 1.5 + reach * along * along) - center;
        let distance = max(length(offset), 1e-6);
        let cosine = dot(offset, normalize(-center)) / distance;
        highest = max(highest, mix(cosine, -1.0, saturate(distance / radius - 1.0)));
    }
    return acos(clamp(highest, -1.0, 1.0));
}

fn arc(horizon: f32, tilt: f32) -> f32 {
    let limited = clamp(horizon, tilt - PI / 2.0, tilt + PI / 2.0);
    return (cos(tilt) + 2.0 * limited * sin(tilt) - cos(2.0 * limited - tilt)) / 4.0;
}

@fragment
fn visibility(@builtin(position) fragment: vec4f) -> @location(0) vec4f {
    let pixel = fragment.xy;
    if textureLoad(depth, vec2u(pixel), 0).r == 0.0 {
        return vec4f(1.0);
    }
    let center = position_at(pixel);
    let to_eye = normalize(-center);
    let facing = cross(slope(pixel, center, vec2f(0.0, 1.0)), slope(pixel, center, vec2f(1.0, 0.0)));
    let normal = normalize(facing + to_eye * 1e-12);
    let radius = scene.half_edge * 4.0;
    let reach = radius * scene.focal.y * scene.size.y * 0.5 / -center.z;
    let cell = vec2f(vec2u(pixel) & vec2u(3u));
    let turn = (cell.x * 4.0 + cell.y + 0.5) / 16.0;
    let jitter = fract((cell.y + cell.x * 2.0) * 0.25) + 0.125;

    var sum = 0.0;
    for (var slice = 0; slice < SLICES; slice++) {
        let angle = (f32(slice) + turn) * PI / f32(SLICES);
        let direction = vec3f(cos(angle), sin(angle), 0.0);
        let across = normalize(cross(direction, to_eye));
        let projected = normal - across * dot(normal, across);
        let tilt = atan2(dot(projected, cross(to_eye, across)), dot(projected, to_eye));
        let step = direction.xy * vec2f(reach, -reach);
        let ahead = horizon(pixel, center, step, radius, jitter);
        let behind = -horizon(pixel, center, -step, radius, jitter);
        sum += length(projected) * (arc(ahead, tilt) + arc(behind, tilt));
    }
    return vec4f(sum / f32(SLICES));
}
