//! Where the cubes, the camera and the lights are.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::camera::rh::view::look_to_mat4;
use glam::{Mat4, Vec2, Vec3, Vec4, vec2, vec3};

use crate::options::{Options, Switch};

const LIGHT_COUNT: usize = 32;
/// The part of a turn that spreads points most evenly around a circle.
const GOLDEN_TURN: f64 = 0.381_966_011_250_105_1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Light {
    position: Vec3,
    range: f32,
    color: Vec4,
}

/// Mirrors `Uniforms` in common.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Uniforms {
    view: Mat4,
    eye: Vec3,
    time: f32,
    focal: Vec2,
    size: Vec2,
    count: u32,
    dense: u32,
    gtao: u32,
    half_edge: f32,
    lights: [Light; LIGHT_COUNT],
}

impl Uniforms {
    pub(crate) fn size(&self) -> [u32; 2] {
        [self.size.x as u32, self.size.y as u32]
    }
}

/// Each cube's centre, with its place along the palette in `w`.
pub(crate) fn cubes(options: &Options) -> Vec<Vec4> {
    let count = options.count;
    if options.dense {
        let side = grid_side(count);
        // Back to front, which is the worst order for overdraw.
        (0..count)
            .rev()
            .map(|index| grid_cube(index, side))
            .collect()
    } else {
        (0..count).map(|index| sphere_cube(index, count)).collect()
    }
}

/// The scene at a time in seconds, for a picture of a size.
pub(crate) fn uniforms(options: &Options, time: f32, [width, height]: [u32; 2]) -> Uniforms {
    let (eye, forward, field_of_view, half_edge);
    if options.dense {
        eye = vec3(2.9, 2.3, 4.4);
        forward = vec3(0.0, -0.15, 0.0) - eye;
        field_of_view = 0.56_f32;
        half_edge = 1.0 / grid_side(options.count) as f32;
    } else {
        let heading = time * 0.15;
        eye = Vec3::ZERO;
        forward = vec3(heading.sin(), 0.25 * (time * 0.11).sin(), -heading.cos());
        field_of_view = 1.0;
        // Neighbours on the spiral are at least 3.09 / sqrt(count) apart, so cubes turn freely.
        half_edge = 0.87 / (options.count.max(16) as f32).sqrt();
    }
    let size = vec2(width as f32, height as f32);
    Uniforms {
        view: look_to_mat4(eye, forward.normalize(), Vec3::Y),
        eye,
        time,
        focal: vec2(size.y / size.x, 1.0) / (field_of_view / 2.0).tan(),
        size,
        count: options.count,
        dense: options.dense.into(),
        gtao: (options.gtao == Switch::On).into(),
        half_edge,
        lights: std::array::from_fn(|index| light(index as u32, options.dense, time)),
    }
}

/// Cubes along the grid's front edge. It moves in coarse steps, so that a few more cubes deepen
/// the grid and add work in proportion, where a new shape could just as well remove some.
fn grid_side(count: u32) -> u32 {
    let steps = (f64::from(count).cbrt().log2() * 2.0).round();
    (steps / 2.0).exp2().round() as u32
}

fn grid_cube(index: u32, side: u32) -> Vec4 {
    let cell = vec3(
        (index % side) as f32,
        (index / side % side) as f32,
        (index / (side * side)) as f32,
    );
    let center = ((cell + 0.5) * 2.0 / side as f32 - 1.0) * vec3(1.0, 1.0, -1.0);
    center.extend(0.35 + 0.22 * center.y - 0.16 * center.z + 0.12 * swirl(center * 0.7))
}

fn sphere_cube(index: u32, count: u32) -> Vec4 {
    let direction = spiral(index, count);
    let swell = swirl(direction * 1.6);
    (direction * (1.0 + 0.1 * swell)).extend(0.3 + 0.4 * swell + 0.5 * direction.y)
}

/// One of `count` evenly spread directions.
fn spiral(index: u32, count: u32) -> Vec3 {
    let height = 1.0 - (2.0 * f64::from(index) + 1.0) / f64::from(count);
    let ring = (1.0 - height * height).sqrt() as f32;
    let angle = (f64::from(index) * GOLDEN_TURN).fract() as f32 * TAU;
    vec3(ring * angle.cos(), height as f32, ring * angle.sin())
}

/// A smooth pattern from -1 to 1.
fn swirl(point: Vec3) -> f32 {
    let warp = (point.y * 3.0 + point.z * 2.0).sin();
    0.6 * (point.x * 3.0 + warp * 1.4).sin() + 0.4 * (point.z * 4.0 - point.y * 2.5 + warp).cos()
}

fn light(index: u32, dense: bool, time: f32) -> Light {
    let colors = [
        vec3(1.0, 0.45, 0.15),
        vec3(0.2, 0.7, 1.0),
        vec3(1.0, 0.3, 0.55),
    ];
    let speed = if index.is_multiple_of(2) { 0.3 } else { -0.2 };
    let direction = spiral(index, LIGHT_COUNT as u32).rotate_y(time * speed);
    let (position, range) = if dense {
        // Just outside the grid's faces.
        (direction / direction.abs().max_element() * 1.2, 0.7)
    } else {
        (direction * 0.8, 0.42)
    };
    Light {
        position,
        range,
        color: (colors[index as usize % colors.len()] * 2.5).extend(0.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_percent_more_cubes_keep_the_shape_of_the_benchmark_grids() {
        for count in [200_000, 1_600_000] {
            assert_eq!(grid_side(count), grid_side(count + count * 3 / 100));
        }
        assert_eq!(grid_side(1), 1);
    }
}
