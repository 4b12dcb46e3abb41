// Arithmetic that no compiler can remove or shorten. The number of workgroups sets its duration,
// because drivers cut long loops short.

@group(0) @binding(0) var<storage, read_write> result: u32;

@compute @workgroup_size(64)
fn churn(@builtin(global_invocation_id) id: vec3u) {
    var state = id.x ^ (id.y << 22u);
    for (var i = 0u; i < 2048u; i++) {
        state = (state ^ (state >> 15u)) * 0x2c1b3c6du + i;
    }
    if state == 0u {
        result = id.x;
    }
}
