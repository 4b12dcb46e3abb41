// Stands in for the real work of a pass.
@compute @workgroup_size(64)
fn main() {}
