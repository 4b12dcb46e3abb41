// Gives each tile of the screen a mask of the lights that reach it.

@group(0) @binding(1) var<storage, read_write> tiles: array<u32>;

@compute @workgroup_size(8, 8)
fn bin(@builtin(global_invocation_id) id: vec3u) {
    let tile_size = scene.size / vec2f(LIGHT_TILES);
    let top_left = view_ray(vec2f(id.xy) * tile_size);
    let bottom_right = view_ray(vec2f(id.xy + 1u) * tile_size);
    var mask = 0u;
    for (var i = 0u; i < LIGHT_COUNT; i++) {
        let light = scene.lights[i];
        if in_frustum(to_view(light.position), light.range, top_left, bottom_right) {
            mask |= 1u << i;
        }
    }
    tiles[id.y * LIGHT_TILES.x + id.x] = mask;
}
