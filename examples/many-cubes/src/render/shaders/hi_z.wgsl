// The depth pyramid. Each texel holds the farthest depth under it.

@group(0) @binding(2) var level: texture_storage_2d<r32float, write>;
@group(0) @binding(3) var finer: texture_2d<f32>;

@compute @workgroup_size(8, 8)
fn from_depth(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= textureDimensions(level)) {
        return;
    }
    var farthest = 1.0;
    for (var i = 0u; i < 4u; i++) {
        let pixel = min(id.xy * 2u + vec2u(i & 1u, i >> 1u), textureDimensions(depth) - 1u);
        for (var sample = 0; sample < SAMPLES; sample++) {
            farthest = min(farthest, textureLoad(depth, pixel, sample).r);
        }
    }
    textureStore(level, id.xy, vec4f(farthest));
}

@compute @workgroup_size(8, 8)
fn from_finer(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= textureDimensions(level)) {
        return;
    }
    var farthest = 1.0;
    for (var i = 0u; i < 4u; i++) {
        let texel = min(id.xy * 2u + vec2u(i & 1u, i >> 1u), textureDimensions(finer) - 1u);
        farthest = min(farthest, textureLoad(finer, texel, 0).r);
    }
    textureStore(level, id.xy, vec4f(farthest));
}
