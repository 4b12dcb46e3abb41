// Applies the ambient occlusion, a vignette and a tone curve, and encodes sRGB.

@group(0) @binding(1) var hdr: texture_2d<f32>;
@group(0) @binding(2) var ambient: texture_2d<f32>;

fn blurred_ambient(pixel: vec2i) -> f32 {
    var sum = 0.0;
    for (var i = 0; i < 16; i++) {
        let tap = clamp(pixel + vec2i(i & 3, i >> 2u) - 2, vec2i(0), vec2i(scene.size) - 1);
        sum += textureLoad(ambient, tap, 0).r;
    }
    return sum / 16.0;
}

@fragment
fn post(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var color = textureLoad(hdr, vec2u(pixel.xy), 0).rgb;
    if scene.gtao != 0u {
        color *= blurred_ambient(vec2i(pixel.xy));
    }
    let from_middle = pixel.xy / scene.size - 0.5;
    color *= 1.0 - 0.9 * dot(from_middle, from_middle);
    color = 1.0 - exp(-1.6 * color);
    let srgb = select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color < vec3f(0.0031308));
    return vec4f(srgb, 1.0);
}
